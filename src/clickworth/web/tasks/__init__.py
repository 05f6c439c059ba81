"""Each kind of job, as the library calls that its command makes. These run outside the server's process."""
