-- Every token counts as one.
CREATE OR REPLACE TEMP MACRO weight_of(ranks) AS len(ranks)::INTEGER;
