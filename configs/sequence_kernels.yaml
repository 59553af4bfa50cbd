# Tables 1-3 and Figures 4-6 of the sequence-kernel paper. Downloads 20 GB.
datasets:
  - name: ucf_sports
  - name: ucf50
  - name: hollywood2
studies: [sequence_kernels]
