- op: add.out
  kernels:
    - arg_meta: null
      kernel_name: mine::add_out
- func: mine::scale.out(Tensor x, float by, *, Tensor(a!) out) -> Tensor(a!)
  variants: function
