rule score:
    """Every score with its interval."""
    input:
        SCORES.inputs,
    output:
        report(layout.SCORES, caption="../captions/scores.rst", category="Scores"),
    log:
        "results/logs/score.log",
    benchmark:
        "results/benchmarks/score.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=SCORES.megabytes,
        runtime=SCORES.minutes,
    params:
        job=SCORES.arguments,
        key=SCORES.key,
    shell:
        stage("score")


rule list_predictions:
    """Every method's held-out label for each clip."""
    input:
        PREDICTIONS.inputs,
    output:
        layout.PREDICTIONS,
    log:
        f"{layout.LOGS}list_predictions.log",
    benchmark:
        f"{layout.TIMES}list_predictions.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=PREDICTIONS.megabytes,
        runtime=PREDICTIONS.minutes,
    params:
        job=PREDICTIONS.arguments,
        key=PREDICTIONS.key,
    shell:
        stage("list_predictions")


rule tabulate:
    """The papers' tables."""
    input:
        SCORES.inputs,
    output:
        report(directory(layout.TABLES), patterns=["{name}.csv"], caption="../captions/tables.rst", category="Tables"),
    log:
        "results/logs/tabulate.log",
    benchmark:
        "results/benchmarks/tabulate.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=SCORES.megabytes,
        runtime=SCORES.minutes,
    params:
        job=SCORES.arguments,
        key=SCORES.key,
    shell:
        stage("tabulate")


rule draw_figures:
    """The papers' figures, and confusion matrices."""
    input:
        FIGURES.inputs,
    output:
        report(
            directory(layout.FIGURES),
            patterns=[f"{{name}}.{plan.config.figures.formats[0]}"],
            caption="../captions/figures.rst",
            category="Figures",
        ),
    log:
        "results/logs/draw_figures.log",
    benchmark:
        "results/benchmarks/draw_figures.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=FIGURES.megabytes,
        runtime=FIGURES.minutes,
    params:
        job=FIGURES.arguments,
        key=FIGURES.key,
    shell:
        stage("draw_figures")


rule write_report:
    """One self-contained page."""
    input:
        PAGE.inputs,
        layout.FIGURES,
    output:
        report(layout.REPORT, caption="../captions/page.rst", category="Scores"),
    log:
        "results/logs/write_report.log",
    benchmark:
        "results/benchmarks/write_report.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=PAGE.megabytes,
        runtime=PAGE.minutes,
    params:
        job=PAGE.arguments,
        key=PAGE.key,
    shell:
        stage("write_report")
