"""What `vkt.dask` is made of. Only that module and Dask's workers import this package."""

from .tasks import raise_faults_after_tasks

# Here, since a worker imports only the module of the task or the buffer that it is sent.
raise_faults_after_tasks()
