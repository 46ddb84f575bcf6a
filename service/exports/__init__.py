"""Export jobs: selections that go to a file on the service.

The `exporter` takes a job and puts it in the `job_store`. The `runner` starts a `worker` process for each job in turn,
and `results` reads what that wrote.
"""
