# Snakemake applies this to every run, beside any profile given with --profile.
scheduler: greedy # the default one takes minutes to place thousands of small jobs
rerun-incomplete: true
show-failed-logs: true
