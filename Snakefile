# Run with: snakemake --cores all --resources gpu=1
# The stages are defined once, in dvc.yaml, and their settings are in params.yaml.

from calipers.workflow.pipeline import Pipeline

pipeline = Pipeline(workflow)


include: "workflow/rules/stages.smk"


rule all:
    default_target: True
    input:
        [stage.outputs for stage in pipeline.stages.values()],
