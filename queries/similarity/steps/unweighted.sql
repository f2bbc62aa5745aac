-- Every token counts as one.
SET VARIABLE weighted = false;
SET VARIABLE usual_weight = 1;
CREATE OR REPLACE TEMP MACRO weight_of(ranks) AS len(ranks)::INTEGER;

-- The leading tokens that a match cannot all miss, if it must share `need`.
CREATE OR REPLACE TEMP MACRO prefix_length(ranks, need) AS (len(ranks) - need + 1)::INTEGER;

-- A set's part of the bound on the number of shared tokens.
CREATE OR REPLACE TEMP MACRO in_tokens(share, ranks) AS share;
