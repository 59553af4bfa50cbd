rule extract:
    """Fill the store with a shard's recordings; those already there are kept."""
    input:
        SHARD.inputs,
    output:
        layout.STORE_LIST,
    log:
        f"{layout.LOGS}{{extractor}}/extract.{{shard}}.log",
    benchmark:
        f"{layout.TIMES}{{extractor}}/extract.{{shard}}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=SHARD.megabytes,
        runtime=SHARD.minutes,
    params:
        job=SHARD.arguments,
        key=SHARD.key,
    shell:
        stage("extract")


rule index_trajectories:
    """Find each clip's rows in the store."""
    input:
        INDEX.inputs,
    output:
        layout.INDEX,
    log:
        f"{layout.LOGS}{{extractor}}/index_trajectories.log",
    benchmark:
        f"{layout.TIMES}{{extractor}}/index_trajectories.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=INDEX.megabytes,
        runtime=INDEX.minutes,
    params:
        job=INDEX.arguments,
        key=INDEX.key,
    shell:
        stage("index_trajectories")
