# A named rule for each stage of dvc.yaml. It runs the stage's command, and records it in dvc.lock.

import shutil

ENVIRONMENT = "../../envs/cuda.yaml" if shutil.which("nvidia-smi") else "../../envs/cpu.yaml"

for spec in RULES:

    rule:
        name:
            spec.name
        input:
            spec.triggers,
            [ancient(path) for path in spec.prerequisites],
        output:
            spec.files,
            [directory(path) for path in spec.folders],
        log:
            f"logs/{spec.name}.log",
        conda:
            ENVIRONMENT
        threads: spec.threads
        resources:
            gpu=spec.gpu,
        params:
            stage=spec.stage,
            force="--force" if spec.forced else "",
        shell:
            "PYTHONPATH=src python -m calipers.workflow {params.stage:q} {params.force} 2>&1 | tee {log:q}"
