# The tools that check the Python code, on the oldest Python that the client supports.
channels:
  - conda-forge
dependencies:
  - python=3.10
  - httpx
  - numpy
  - pandas
  - langchain-core=1.2
  - llama-index-core=0.14
  - greenlet # llama-index-core imports it through SQLAlchemy
  - pytest
  - ruff=0.16
  - mypy=1.20
  - hatchling
  - python-build
  - pip
