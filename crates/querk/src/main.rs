#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

querk::entry_point!(querk::main);
