# Table 1 and Figure 6 of the hypersphere-pooling paper. Downloads 4 GB.
datasets:
  - name: kth
  - name: ucf_sports
  - name: ucf11
studies: [pooling]
