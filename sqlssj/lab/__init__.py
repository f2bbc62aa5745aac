"""The layout lab: how should this RDF be stored for these queries, and why?"""
