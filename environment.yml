# From this folder: conda env create -f environment.yml
name: pimviz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9.13
  - filelock>=3.15
  - ipywidgets>=8.1.5
  - jinja2>=3.1.4
  - jupyterlab>=4.2.5
  - ml_dtypes!=0.7.0
  - numba>=0.61
  - numpy>=2.0
  - onnx>=1.17
  - onnxruntime>=1.20
  - pandas>=2.2.3
  - plotly>=6.0
  - pyarrow>=17
  - tqdm>=4.66
  - typer>=0.18
  - pip
  - pip:
      - .
