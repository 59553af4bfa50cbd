rule fit_vocabulary:
    """Cluster a sample of the scope's descriptors."""
    input:
        VOCABULARY.inputs,
    output:
        layout.VOCABULARY,
    log:
        f"{layout.LOGS}{{study}}/fit_vocabulary.{{scope}}.log",
    benchmark:
        f"{layout.TIMES}{{study}}/fit_vocabulary.{{scope}}.tsv"
    conda:
        ENVIRONMENT
    threads: VOCABULARY.threads
    resources:
        mem_mb=VOCABULARY.megabytes,
        runtime=VOCABULARY.minutes,
    params:
        job=VOCABULARY.arguments,
        key=VOCABULARY.key,
    shell:
        stage("fit_vocabulary")


rule encode:
    """Encode a shard's clips, windows and segments."""
    input:
        ENCODING.inputs,
    output:
        layout.ENCODINGS,
        temp(layout.PACKED),
    log:
        f"{layout.LOGS}{{study}}/encode.{{scope}}.{{shard}}.log",
    benchmark:
        f"{layout.TIMES}{{study}}/encode.{{scope}}.{{shard}}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=ENCODING.megabytes,
        runtime=ENCODING.minutes,
    params:
        job=ENCODING.arguments,
        key=ENCODING.key,
    shell:
        stage("encode")


rule embed:
    """Embed frames of a shard's clips with a pretrained network."""
    input:
        EMBEDDING.inputs,
    output:
        layout.APPEARANCE,
    log:
        f"{layout.LOGS}best/embed.{{shard}}.log",
    benchmark:
        f"{layout.TIMES}best/embed.{{shard}}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=EMBEDDING.megabytes,
        runtime=EMBEDDING.minutes,
    params:
        job=EMBEDDING.arguments,
        key=EMBEDDING.key,
    shell:
        stage("embed")
