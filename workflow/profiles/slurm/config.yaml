# Each rule asks for its own cores, memory and time. docs/clusters.md shows how to name an account or a partition.
__use_yte__: true # lets the last value be computed
__definitions__:
  - import subprocess

executor: slurm
jobs: 100 # queued or running at once
local-cores: 1 # for downloads and the disk check, which stay on the submitting host
retries: 2 # each with twice the memory and time of the attempt before
keep-going: true # one failure does not idle the rest of the allocation
latency-wait: 90 # seconds for a node's output to appear here; NFS can cache a folder's listing for 60
slurm-init-seconds-before-status-checks: 20
# Where Slurm keeps no accounts sacct knows of no job, and the plugin would wait forever.
slurm-status-command: ?"squeue" if subprocess.getstatusoutput("sacct --noheader")[0] else "sacct"
