"""Kompute's side of the rows, a file for each topic. These run in the worker, without vkt.

A job is a generator that takes a `Session` and yields a `Job` for each way to do the work, with a
note that names the way. The worker checks them all and races the fastest.
"""
