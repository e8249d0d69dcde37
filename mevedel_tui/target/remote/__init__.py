"""A workspace on another machine: a worker there serves its `LocalTarget` over one pipe."""
