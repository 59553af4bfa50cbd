#!/bin/sh
case $(squeue --noheader --states=all --format=%T --jobs="${1%%;*}" 2>&1) in
    COMPLETED) echo success ;;
    BOOT_FAIL | CANCELLED | DEADLINE | FAILED | NODE_FAIL | OUT_OF_MEMORY | TIMEOUT) echo failed ;;
    *"Invalid job id"*) echo success ;; # ended some time ago; Snakemake still checks its outputs
    *) echo running ;; # also when the scheduler does not answer
esac
