# conda env create -f environment.yml && conda activate probvision
# These are the dependencies in pyproject.toml. A test keeps the two lists in step.
name: probvision
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.15
  - anywidget
  - av>=19
  - beautifulsoup4
  - imageio
  - ipykernel
  - ipywidgets>=8.1
  - jinja2
  - jupyterlab>=4
  - matplotlib-base>=3.10
  - natsort
  - nbclient
  - nbconvert>=7.16
  - nbformat
  - nh3>=0.3
  - numba
  - numpy>=2.5
  - openpyxl
  - pandas>=2.2
  - papermill
  - pillow>=11.3
  - pillow-heif
  - pygments
  - scipy
  - threadpoolctl
  - tifffile
  - tqdm
  - pip
  - pip:
      - django-static-mathjax==3.2.2.1 # It is not on conda-forge.
      - -e .
