if(PLEXA_PYTHON)
  add_pytest(pytorch.fixture ${CMAKE_CURRENT_LIST_DIR}/test_fixture.py)
endif()
