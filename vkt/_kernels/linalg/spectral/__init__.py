"""Eigenvalues and singular values: Householder reflectors, and then the QR algorithm.

An iteration is a fixed series of dispatches, long enough for the worst case. Each goes on from the
progress that the last one stored, and returns at once for a matrix that has converged.

- rounds.py: how long those dispatches are, and how many
- condensing.py: the reduction to Hessenberg, tridiagonal or bidiagonal form
- banded.py: the iteration on tridiagonal and bidiagonal matrices
- schur.py: balancing, the iteration on Hessenberg matrices, and their eigenvectors
"""
