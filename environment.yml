# conda env create -f environment.yml && conda activate probvision
# conda gives Python, and pip the pinned libraries, whose wheels exist for that Python.
name: probvision
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.15
  - pip
  - pip:
      - --prefer-binary
      - -c constraints.txt
      - -e .
