# `cmake --install` and the CPack archive. The tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pipespec)
set(data_dir ${CMAKE_INSTALL_DATADIR}/pipespec)

set_target_properties(${exported_targets} PROPERTIES EXCLUDE_FROM_ALL OFF)
install(TARGETS ${exported_targets} EXPORT pipespec)
foreach(layer IN LISTS layers)
  target_include_directories(pipespec_${layer} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/pipespec>)
  install(DIRECTORY harness/${layer} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/pipespec
          FILES_MATCHING PATTERN *.h PATTERN test_support.h EXCLUDE)
endforeach()
target_include_directories(pipespec_subject_header INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(FILES harness/subject/pipespec_subject.h TYPE INCLUDE)

if(TARGET pipespec-fuzz)
  install(FILES fuzzers/dictionaries/packets.dict DESTINATION ${data_dir}/fuzzers/dictionaries)
  install(DIRECTORY corpus/seeds/subject-packets corpus/seeds/subject-properties DESTINATION ${data_dir}/corpus/seeds)
endif()
install(FILES LICENSE TYPE DOC)
# These are compiled into the programs, and their licences ask for a notice. Boost's and fmt's do not.
foreach(package libcli11-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices RENAME ${package} OPTIONAL)
endforeach()
install(DIRECTORY docs example TYPE DOC PATTERN build EXCLUDE)

install(EXPORT pipespec NAMESPACE pipespec:: FILE pipespec-targets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/pipespec-config.cmake.in package/pipespec-config.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS data_dir NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/pipespec-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(FILES cmake/jobs.cmake cmake/instrument.cmake DESTINATION ${package_dir})

set(CPACK_GENERATOR TGZ)
set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
