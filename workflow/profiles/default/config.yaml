# Snakemake applies this to every run, and over any profile given with --profile: so it sets nothing that those do.
scheduler: greedy # the default one takes minutes to place thousands of small jobs
rerun-incomplete: true
show-failed-logs: true
