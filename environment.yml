# conda env create -f environment.yml && conda activate recdiff && recdiff build
name: recdiff
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - anywidget
  - beautifulsoup4
  - click>=8.2,<9
  - filelock
  - hatchling
  - ipykernel
  - ipywidgets
  - joblib>=1.4
  - jupyter-book>=1.0.4,<2
  - jupytext
  - matplotlib-base>=3.9
  - llvmlite>=0.43
  - numba>=0.61,<0.69
  - numpy>=2
  - papermill>=2.6
  - pip
  - platformdirs
  - pooch
  - pytest
  - pytest-xdist
  - pytorch-cpu=2.13
  - rdkit
  - safetensors
  - scipy
  - submitit
  - sympy
  - tabulate
  - tqdm
  - pip:
      - --editable .
