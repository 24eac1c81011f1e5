include_all_operators: false
operators:
  aten::add.out: &entry
    include_all_overloads: false
  aten::mul: *entry
