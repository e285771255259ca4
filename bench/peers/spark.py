"""LSA by Spark MLlib, on a master and two workers of one core each."""

import os
import sys

import pyspark
from pyspark.ml.feature import IDF, CountVectorizer, ElementwiseProduct, Normalizer, RegexTokenizer
from pyspark.mllib.linalg.distributed import RowMatrix
from pyspark.mllib.util import MLUtils
from pyspark.sql import SparkSession

from bench.peers import Trial


def lsa(trial: Trial) -> object:
    """Times the fit on a cluster that is already up, as lowrank's side does."""
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    os.environ.update(SPARK_HOME=pyspark.__path__[0], SPARK_SCALA_VERSION="2.13")
    spark = (
        SparkSession.builder.master("local-cluster[2,1,6144]")
        .config(map={"spark.executor.memory": "5g", "spark.driver.memory": "6g"})
        .config(map={"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False})
        .config(map={"spark.local.dir": trial.scratch, "spark.log.level": "ERROR"})
        .getOrCreate()
    )
    spark.range(2, numPartitions=2).count()
    with spark:
        return trial.time(lambda: _fit(spark, trial))


def _fit(spark: SparkSession, trial: Trial) -> list[float]:
    lines = spark.read.text(str(trial.path))
    words = RegexTokenizer(gaps=False, pattern=r"(?U)\w\w+", inputCol="value", outputCol="words")
    documents = words.transform(lines).select("words").cache()
    counter = CountVectorizer(vocabSize=1 << 24, inputCol="words", outputCol="counts")
    counts = counter.fit(documents).transform(documents).select("counts").cache()

    # Spark's idf lacks scikit-learn's + 1, which would make it another matrix.
    idf = IDF(inputCol="counts", outputCol="idf").fit(counts).idf
    weights = ElementwiseProduct(scalingVec=idf + 1, inputCol="counts", outputCol="weighted")
    rows = Normalizer(inputCol="weighted", outputCol="row").transform(weights.transform(counts))

    # The rows stay in the JVM, in one partition a worker, since every product is a job.
    # ARPACK gets lowrank's tolerance, which only Scala's form of computeSVD takes.
    vectors = MLUtils.convertVectorColumnsFromML(rows.select("row").coalesce(2))
    matrix = RowMatrix(vectors)._java_matrix_wrapper._java_model
    matrix.rows().cache()
    return list(matrix.computeSVD(trial.k, False, 1e-9, 1000, 1e-3, "dist-eigs").s().toArray())
