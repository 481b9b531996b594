"""Sorting, and binary search in what is sorted."""
