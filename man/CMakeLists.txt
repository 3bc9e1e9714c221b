find_program(SCDOC scdoc REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.scd)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM LAST_ONLY page)
  add_custom_command(OUTPUT ${page} COMMAND ${SCDOC} < ${source} > ${page} DEPENDS ${source})
  list(APPEND pages ${page})
endforeach()
add_custom_target(man ALL DEPENDS ${pages})
