# An ordinary CUDA project. It needs only a link named nvcc on PATH.
cmake_minimum_required(VERSION 3.20)
project(norm LANGUAGES CXX CUDA)

add_executable(norm main.cpp norm.cu square.cu)
set_target_properties(norm PROPERTIES CUDA_ARCHITECTURES 60 CUDA_SEPARABLE_COMPILATION ON)
target_include_directories(norm PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
