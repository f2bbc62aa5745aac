"""Runs steps on partitions: on Spark, or on paper to forecast what they would move."""
