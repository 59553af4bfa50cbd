rule fetch_dataset:
    """Download and unpack into the shared cache. Progress and errors go to the terminal."""
    output:
        layout.FETCHED,
    log:
        f"{layout.LOGS}fetch_dataset.log",
    benchmark:
        f"{layout.TIMES}fetch_dataset.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=DOWNLOAD.megabytes,
        runtime=DOWNLOAD.minutes,
    params:
        job=DOWNLOAD.arguments,
        key=DOWNLOAD.key,
    shell:
        stage("fetch_dataset", "> {log:q}")


rule render_demo:
    """Render the synthetic videos."""
    input:
        DEMO.inputs,
    output:
        directory(layout.DEMO_VIDEOS),
    log:
        "results/demo/logs/render_demo.log",
    benchmark:
        "results/demo/benchmarks/render_demo.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=DEMO.megabytes,
        runtime=DEMO.minutes,
    params:
        job=DEMO.arguments,
        key=DEMO.key,
    shell:
        stage("render_demo")


checkpoint list_clips:
    """Hash, check and label the clips, and deal them into folds."""
    input:
        LISTING.inputs,
    output:
        layout.CLIPS,
    log:
        f"{layout.LOGS}list_clips.log",
    benchmark:
        f"{layout.TIMES}list_clips.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=LISTING.megabytes,
        runtime=LISTING.minutes,
    params:
        job=LISTING.arguments,
        key=LISTING.key,
    shell:
        stage("list_clips")


checkpoint check_disk:
    """Refuse at the start a run that will not fit, and fetch the image network if there is one."""
    input:
        DISK.inputs,
    output:
        layout.ESTIMATE,
    log:
        "results/logs/check_disk.log",
    benchmark:
        "results/benchmarks/check_disk.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=DISK.megabytes,
        runtime=DISK.minutes,
    params:
        job=DISK.arguments,
        key=DISK.key,
    shell:
        stage("check_disk")
