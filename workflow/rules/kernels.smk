rule compute_grams:
    """One Gram matrix for each kernel of a batch."""
    input:
        GRAMS.inputs,
    output:
        layout.GRAMS,
    log:
        f"{layout.LOGS}{{study}}/compute_grams.{{scope}}.{{batch}}.log",
    benchmark:
        f"{layout.TIMES}{{study}}/compute_grams.{{scope}}.{{batch}}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=GRAMS.megabytes,
        runtime=GRAMS.minutes,
    params:
        job=GRAMS.arguments,
        key=GRAMS.key,
    shell:
        stage("compute_grams")
