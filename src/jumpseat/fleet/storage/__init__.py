"""Where a fleet keeps its data.

`database` opens SQLite or PostgreSQL, and applies `migrations` to reach the schema in `tables`.
`object_store` keeps files in a folder or on S3.
"""
