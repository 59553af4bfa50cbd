# The libraries that the jobs need. The package itself comes from the installation that started the run.
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - certifi
  - filelock>=3.30
  - jinja2>=3.1
  - matplotlib-base>=3.10.7
  - numba>=0.68,<0.70
  - numpy>=2.2
  - openpyxl>=3.1
  - pandas>=2.2
  - pillow>=10
  - platformdirs>=4
  - pycurl>=7.45.4
  - pydantic>=2.10
  - pyyaml>=6
  - scikit-learn>=1.7
  - scipy>=1.15
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      # The wheels bring their own FFmpeg. conda-forge's builds must share one, and often cannot.
      - av>=18.1.1,!=19.0.*
      - opencv-python-headless>=4.13
      # These are not on conda-forge.
      - noto-cjk-sans-jp-regular
      - unrar2-cffi>=0.5
