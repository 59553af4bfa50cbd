rule evaluate:
    """Train and test the SVMs of some methods in some folds."""
    input:
        EVALUATION.inputs,
    output:
        layout.DECISIONS,
    log:
        f"{layout.LOGS}{{study}}/evaluate.{{scope}}.{{batch}}.log",
    benchmark:
        f"{layout.TIMES}{{study}}/evaluate.{{scope}}.{{batch}}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=EVALUATION.megabytes,
        runtime=EVALUATION.minutes,
    params:
        job=EVALUATION.arguments,
        key=EVALUATION.key,
    shell:
        stage("evaluate")


rule collect_outcome:
    """Pool the folds."""
    input:
        OUTCOME.inputs,
    output:
        layout.OUTCOME,
    log:
        f"{layout.LOGS}{{study}}/collect_outcome.log",
    benchmark:
        f"{layout.TIMES}{{study}}/collect_outcome.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=OUTCOME.megabytes,
        runtime=OUTCOME.minutes,
    params:
        job=OUTCOME.arguments,
        key=OUTCOME.key,
    shell:
        stage("collect_outcome")
