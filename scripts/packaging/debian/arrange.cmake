# Runs on the staged files, and does what Debian wants otherwise than `cmake --install`.
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")

file(GLOB pages "${share}/man/man*/*")
execute_process(COMMAND gzip -9 --no-name ${pages} COMMAND_ERROR_IS_FATAL ANY)
file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")

# Whatever the builder's umask was.
execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}/usr" COMMAND_ERROR_IS_FATAL ANY)
