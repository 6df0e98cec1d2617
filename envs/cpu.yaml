# The dependencies of pyproject.toml, for a CPU. Add calipers itself with `pip install --no-deps`.
name: calipers
channels: [conda-forge]
dependencies:
  - python=3.14
  - git
  - libgl  # With libglib, for the OpenCV build that imgaug brings
  - libglib
  - pip  # For all the rest: conda's SciPy needs a newer libstdc++ than the one that pip's torch loads
  - pip:
      - dvc>=3.68,<3.69
      - imagecodecs
      - imgaug==0.4.0
      - jinja2>=3.1
      - matplotlib>=3.11
      - monai>=1.6,<2
      - nibabel>=5.5
      - numpy>=2.6,<3
      - pandas>=3.1
      - pillow>=13
      - pooch>=1.9
      - pydantic>=2.14,<3
      - pygtrie<2.7
      - requests
      - ruamel.yaml>=0.19
      - ruamel.yaml.clib
      - safetensors>=0.8
      - scikit-image>=0.26,<2.2
      - scikit-learn>=1.10
      - scipy>=1.18
      - snakemake>=9.27,<10
      - snakemake-executor-plugin-slurm>=2.8,<3
      - tifffile>=2027.1
      - torch>=2.16,<3
      - tqdm>=4.70
      - --extra-index-url https://download.pytorch.org/whl/cpu
