rule train_model:
    """Train the `best` recogniser on all clips."""
    input:
        MODEL.inputs,
    output:
        layout.MODEL,
    log:
        f"{layout.LOGS}best/train_model.all.log",
    benchmark:
        f"{layout.TIMES}best/train_model.all.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=MODEL.megabytes,
        runtime=MODEL.minutes,
    params:
        job=MODEL.arguments,
        key=MODEL.key,
    shell:
        stage("train_model")
