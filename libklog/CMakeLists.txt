# Each layer uses only those before it.
add_subdirectory(base)
add_subdirectory(format)
add_subdirectory(storage)
add_subdirectory(group)
add_subdirectory(protocol)
add_subdirectory(net)
add_subdirectory(client)
add_subdirectory(broker)
