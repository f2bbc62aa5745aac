"""The same jobs as one would write them for Spark alone."""

from pyspark.ml.feature import CountVectorizer, MinHashLSH

# A prefix filter with tokens in order of frequency, a shorter index prefix, and the length and
# position filters (Xiao et al. 2008). Only ids and sizes travel until pairs are distinct.
_RANKED = """
WITH words AS (SELECT id, explode(array_distinct(tokens)) AS token FROM sets),
counted AS (SELECT token, count(*) AS uses FROM words GROUP BY token)
SELECT id, array_sort(collect_list(shiftleft(uses, 32) + token)) AS tokens, count(*) AS size
FROM words JOIN counted USING (token) GROUP BY id
"""
_PAIRS = """
WITH prefixes AS (
    SELECT id, size, place, token FROM ranked
    LATERAL VIEW posexplode(slice(tokens, 1, CAST(size - ceil({t} * size) + 1 AS INT)))
        AS place, token
    WHERE token >= shiftleft(2L, 32)
),
candidates AS (
    SELECT DISTINCT a.id AS larger, b.id AS smaller
    FROM prefixes AS a JOIN prefixes AS b USING (token)
    WHERE b.place * (100 + {percent}) <= b.size * (100 - {percent})
        AND (b.size < a.size OR b.size = a.size AND b.id < a.id)
        AND b.size * 100 >= a.size * {percent}
        AND least(a.size - a.place, b.size - b.place) * (100 + {percent})
            >= (a.size + b.size) * {percent}
)
SELECT larger, smaller FROM candidates
JOIN ranked AS a ON a.id = larger JOIN ranked AS b ON b.id = smaller
WHERE size(array_intersect(a.tokens, b.tokens)) * (100 + {percent}) >= (a.size + b.size) * {percent}
"""


def prefix_join(spark, file, threshold):
    """The number of pairs of integer sets that reach a Jaccard threshold in whole percent."""
    spark.read.parquet(str(file)).createOrReplaceTempView("sets")
    ranked = spark.sql(_RANKED).cache()
    ranked.createOrReplaceTempView("ranked")
    try:
        return spark.sql(_PAIRS.format(t=threshold, percent=round(threshold * 100))).count()
    finally:
        ranked.unpersist()


def minhash_join(spark, file, threshold, tables):
    """The pairs that Spark ML finds. It verifies each, so it can only miss some."""
    sets = spark.read.parquet(str(file)).selectExpr("id", "CAST(tokens AS ARRAY<STRING>) AS words")
    counting = CountVectorizer(inputCol="words", outputCol="set", binary=True, vocabSize=2**24)
    vectors = counting.fit(sets).transform(sets).select("id", "set").cache()
    model = MinHashLSH(inputCol="set", outputCol="hashes", numHashTables=tables, seed=1).fit(
        vectors
    )
    try:
        pairs = model.approxSimilarityJoin(vectors, vectors, 1 - threshold + 1e-9)
        return pairs.where("datasetA.id < datasetB.id").count()
    finally:
        vectors.unpersist()


def left_join_misses(spark, source, target):
    """Source rows that no target row equals in `account` and `kind`."""
    left, right = (spark.read.parquet(str(file)) for file in (source, target))
    joined = left.join(right, (left.account == right.account) & (left.kind == right.kind), "left")
    return joined.where(right.account.isNull()).count()
