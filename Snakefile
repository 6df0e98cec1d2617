# Run with: snakemake --cores all --resources gpu=1
# The stages are defined once, in dvc.yaml, and their settings are in params.yaml.

from calipers.workflow.snakemake_setup import pipeline_rules

RULES = pipeline_rules(workflow)


include: "workflow/rules/stages.smk"


rule all:
    default_target: True
    input:
        [spec.files + spec.folders for spec in RULES],
