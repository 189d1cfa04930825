<abi-corpus version='2.1'>
  <elf-variable-symbols>
    <elf-symbol name='cw_annotate_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_annotator_free_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_annotator_new_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_add_callback_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_add_context_image_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_add_image_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_add_memory_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_add_symbols_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_buffer_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_buffer_count_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_changed_image_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_clock_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_code_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_counts_nanoseconds_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_debug_finding_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_describe_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_error_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_free_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_inferred_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_is_branch_list_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_is_live_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_locate_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_move_image_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_nanoseconds_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_new_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_open_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_reads_file_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_replace_code_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_set_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_source_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_source_count_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_capture_thread_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_core_profile_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_crash_add_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_crash_frames_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_crash_free_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_crash_history_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_crash_new_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_crash_sites_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_decoder_feed_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_decoder_findings_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_decoder_finish_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_decoder_free_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_decoder_new_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_decoder_progress_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_decoder_read_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_decoder_read_packets_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_decoder_seek_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_decoder_time_unit_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_decoder_totals_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_diff_add_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_diff_first_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_diff_frames_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_diff_free_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_diff_functions_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_diff_instructions_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_diff_new_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_diff_next_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_diff_next_run_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_difference_kind_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_event_type_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_exception_step_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_export_branch_list_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_export_coverage_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_export_format_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_export_merged_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_export_profile_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_export_steps_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_exporter_add_branches_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_exporter_detail_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_exporter_error_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_exporter_free_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_exporter_load_coverage_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_exporter_module_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_exporter_new_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_exporter_note_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_exporter_set_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_extractor_done_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_extractor_finish_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_extractor_free_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_extractor_has_met_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_extractor_new_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_extractor_progress_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_extractor_read_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_fault_outcome_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_frame_kind_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_framing_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_function_is_named_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_function_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_gap_reason_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_instruction_size_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_is_saved_coverage_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_isa_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_module_build_id_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_module_code_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_module_file_offset_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_module_functions_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_module_line_table_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_module_lines_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_module_path_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_module_text_address_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_add_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_branches_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_call_sites_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_coverage_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_elapsed_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_end_capture_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_findings_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_free_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_functions_run_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_functions_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_histogram_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_keep_steps_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_lane_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_latencies_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_limits_met_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_lines_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_measure_latency_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_mode_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_modules_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_new_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_ranges_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_read_steps_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_running_totals_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_samples_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_show_inlined_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_slowest_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_thread_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_time_unit_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_timeline_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_total_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_profile_trees_sized_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_protocol_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_register_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_sample_state_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_security_state_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_selection_error_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_selection_free_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_selection_new_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_selection_set_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_stack_base_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_status_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_time_unit_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_trace_on_reason_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_transaction_step_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_version_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cw_waypoint_name_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='flags' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='stub.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='4e13decd' size-in-bits='1920' id='96179e2b'>
      <subrange length='10' type-id='f0981eeb' id='487da03a'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9f80b814' size-in-bits='12288' id='1a7b28c0'>
      <subrange length='32' type-id='f0981eeb' id='ae5bde82'/>
    </array-type-def>
    <enum-decl name='cw_core_profile' id='71ace1c2'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_CORE_A' value='0'/>
      <enumerator name='CW_CORE_R' value='1'/>
      <enumerator name='CW_CORE_M' value='2'/>
      <enumerator name='CW_CORE_UNKNOWN' value='3'/>
    </enum-decl>
    <enum-decl name='cw_decode_mode' id='8f84ded9'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_DECODE_EVENTS' value='0'/>
      <enumerator name='CW_DECODE_COUNTS' value='1'/>
      <enumerator name='CW_DECODE_COUNTS_AND_BRANCHES' value='2'/>
      <enumerator name='CW_DECODE_PACKETS' value='3'/>
      <enumerator name='CW_DECODE_MARKED_EVENTS' value='4'/>
      <enumerator name='CW_DECODE_TIMED_EVENTS' value='5'/>
    </enum-decl>
    <enum-decl name='cw_difference_kind' id='06e06b1b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_DIFFERENCE_NONE' value='0'/>
      <enumerator name='CW_DIFFERENCE_BRANCH' value='1'/>
      <enumerator name='CW_DIFFERENCE_END' value='2'/>
      <enumerator name='CW_DIFFERENCE_START' value='3'/>
    </enum-decl>
    <enum-decl name='cw_event_type' id='eee549e6'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_EVENT_RANGE' value='0'/>
      <enumerator name='CW_EVENT_GAP' value='1'/>
      <enumerator name='CW_EVENT_TRACE_ON' value='2'/>
      <enumerator name='CW_EVENT_CONTEXT' value='3'/>
      <enumerator name='CW_EVENT_EXCEPTION' value='4'/>
      <enumerator name='CW_EVENT_EXCEPTION_RETURN' value='5'/>
      <enumerator name='CW_EVENT_ADDRESS' value='6'/>
      <enumerator name='CW_EVENT_UNKNOWN_PATH' value='7'/>
      <enumerator name='CW_EVENT_DATA' value='8'/>
      <enumerator name='CW_EVENT_TIMESTAMP' value='9'/>
      <enumerator name='CW_EVENT_TIMESTAMP_MARKER' value='10'/>
      <enumerator name='CW_EVENT_CYCLES' value='11'/>
      <enumerator name='CW_EVENT_TRIGGER' value='12'/>
      <enumerator name='CW_EVENT_TRANSACTION' value='13'/>
      <enumerator name='CW_EVENT_INSTRUMENTATION' value='14'/>
      <enumerator name='CW_EVENT_STIMULUS' value='15'/>
      <enumerator name='CW_EVENT_FREQUENCY' value='16'/>
      <enumerator name='CW_EVENT_EXCEPTION_TRACE' value='17'/>
      <enumerator name='CW_EVENT_PC_SAMPLE' value='18'/>
      <enumerator name='CW_EVENT_WATCHPOINT' value='19'/>
      <enumerator name='CW_EVENT_COUNTER_WRAP' value='20'/>
      <enumerator name='CW_EVENT_RANGE_COUNT' value='21'/>
      <enumerator name='CW_EVENT_BRANCH_COUNT' value='22'/>
      <enumerator name='CW_EVENT_TYPE_COUNT' value='23'/>
    </enum-decl>
    <enum-decl name='cw_exception_step' id='2bb3eb8f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_EXCEPTION_ENTER' value='0'/>
      <enumerator name='CW_EXCEPTION_EXIT' value='1'/>
      <enumerator name='CW_EXCEPTION_RESUME' value='2'/>
    </enum-decl>
    <enum-decl name='cw_export_format' id='342ffc75'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_EXPORT_AUTOFDO' value='0'/>
      <enumerator name='CW_EXPORT_LLVM' value='1'/>
      <enumerator name='CW_EXPORT_BOLT' value='2'/>
      <enumerator name='CW_EXPORT_FOLDED' value='3'/>
      <enumerator name='CW_EXPORT_CALLGRIND' value='4'/>
      <enumerator name='CW_EXPORT_LCOV' value='5'/>
      <enumerator name='CW_EXPORT_PERFETTO' value='6'/>
      <enumerator name='CW_EXPORT_LLVM_CS' value='7'/>
      <enumerator name='CW_EXPORT_CHROME' value='8'/>
      <enumerator name='CW_EXPORT_FORMAT_COUNT' value='9'/>
    </enum-decl>
    <enum-decl name='cw_fault_outcome' id='e90f1796'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_FAULT_NONE' value='0'/>
      <enumerator name='CW_FAULT_FATAL' value='1'/>
      <enumerator name='CW_FAULT_UNKNOWN' value='2'/>
      <enumerator name='CW_FAULT_RETURNED' value='3'/>
    </enum-decl>
    <enum-decl name='cw_field_format' id='101d3d69'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_FIELD_DECIMAL' value='0'/>
      <enumerator name='CW_FIELD_HEX' value='1'/>
      <enumerator name='CW_FIELD_ATOMS' value='2'/>
      <enumerator name='CW_FIELD_TEXT' value='3'/>
    </enum-decl>
    <enum-decl name='cw_frame_kind' id='ede3eb2f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_FRAME_FUNCTION' value='0'/>
      <enumerator name='CW_FRAME_INLINED' value='1'/>
      <enumerator name='CW_FRAME_TAIL_CALLER' value='2'/>
      <enumerator name='CW_FRAME_EXCEPTION' value='3'/>
      <enumerator name='CW_FRAME_OMITTED' value='4'/>
      <enumerator name='CW_FRAME_GAP' value='5'/>
    </enum-decl>
    <enum-decl name='cw_framing' id='4c92b027'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_FRAMING_FRAMES' value='0'/>
      <enumerator name='CW_FRAMING_BARE' value='1'/>
      <enumerator name='CW_FRAMING_TPIU' value='2'/>
      <enumerator name='CW_FRAMING_DSTREAM' value='3'/>
      <enumerator name='CW_FRAMING_TPIU_BITS' value='4'/>
      <enumerator name='CW_FRAMING_TPIU_NIBBLES' value='5'/>
      <enumerator name='CW_FRAMING_ORBFLOW' value='6'/>
      <enumerator name='CW_FRAMING_COUNT' value='7'/>
    </enum-decl>
    <enum-decl name='cw_gap_reason' id='3205003e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_GAP_NO_SYNC' value='0'/>
      <enumerator name='CW_GAP_BAD_PACKET' value='1'/>
      <enumerator name='CW_GAP_OVERFLOW' value='2'/>
      <enumerator name='CW_GAP_DISCARD' value='3'/>
      <enumerator name='CW_GAP_SEAM' value='4'/>
      <enumerator name='CW_GAP_TRUNCATED' value='5'/>
      <enumerator name='CW_GAP_NO_IMAGE' value='6'/>
      <enumerator name='CW_GAP_IMAGE_MISMATCH' value='7'/>
      <enumerator name='CW_GAP_NO_ADDRESS' value='8'/>
      <enumerator name='CW_GAP_UNSUPPORTED' value='9'/>
      <enumerator name='CW_GAP_REASON_COUNT' value='10'/>
    </enum-decl>
    <enum-decl name='cw_isa' id='b0fbd416'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_ISA_A64' value='0'/>
      <enumerator name='CW_ISA_A32' value='1'/>
      <enumerator name='CW_ISA_T32' value='2'/>
    </enum-decl>
    <enum-decl name='cw_profile_detail' id='c8d98bdc'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_PROFILE_FLAT' value='0'/>
      <enumerator name='CW_PROFILE_BRANCHES' value='1'/>
      <enumerator name='CW_PROFILE_TOTALS' value='2'/>
      <enumerator name='CW_PROFILE_LINE_TOTALS' value='3'/>
      <enumerator name='CW_PROFILE_TREES' value='4'/>
      <enumerator name='CW_PROFILE_NAMED_TREES' value='5'/>
      <enumerator name='CW_PROFILE_ACTIVITY' value='6'/>
      <enumerator name='CW_PROFILE_TIMELINE' value='7'/>
      <enumerator name='CW_PROFILE_CONTEXTS' value='8'/>
    </enum-decl>
    <enum-decl name='cw_protocol' id='ae8ebd8b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_PROTOCOL_ETM4' value='0'/>
      <enumerator name='CW_PROTOCOL_ETE' value='1'/>
      <enumerator name='CW_PROTOCOL_ETM3' value='2'/>
      <enumerator name='CW_PROTOCOL_PTM' value='3'/>
      <enumerator name='CW_PROTOCOL_STM' value='4'/>
      <enumerator name='CW_PROTOCOL_ITM' value='5'/>
      <enumerator name='CW_PROTOCOL_MTB' value='6'/>
      <enumerator name='CW_PROTOCOL_COUNT' value='7'/>
    </enum-decl>
    <enum-decl name='cw_register' id='9237eaa2'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_TRCCONFIGR' value='0'/>
      <enumerator name='CW_TRCIDR0' value='1'/>
      <enumerator name='CW_TRCIDR1' value='2'/>
      <enumerator name='CW_TRCIDR2' value='3'/>
      <enumerator name='CW_TRCIDR8' value='4'/>
      <enumerator name='CW_TRCDEVARCH' value='5'/>
      <enumerator name='CW_ETMCR' value='6'/>
      <enumerator name='CW_ETMIDR' value='7'/>
      <enumerator name='CW_ETMCCER' value='8'/>
      <enumerator name='CW_STMTCSR' value='9'/>
      <enumerator name='CW_ITMTCR' value='10'/>
      <enumerator name='CW_REGISTER_COUNT' value='11'/>
    </enum-decl>
    <enum-decl name='cw_sample_state' id='1920e5bb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_SAMPLE_RUNNING' value='0'/>
      <enumerator name='CW_SAMPLE_ASLEEP' value='1'/>
      <enumerator name='CW_SAMPLE_PROHIBITED' value='2'/>
    </enum-decl>
    <enum-decl name='cw_security_state' id='c13c8617'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_SECURE' value='0'/>
      <enumerator name='CW_NON_SECURE' value='1'/>
      <enumerator name='CW_ROOT' value='2'/>
      <enumerator name='CW_REALM' value='3'/>
    </enum-decl>
    <enum-decl name='cw_seek_direction' id='00cd089d'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_SEEK_BACKWARD' value='0'/>
      <enumerator name='CW_SEEK_FORWARD' value='1'/>
    </enum-decl>
    <enum-decl name='cw_stack_base' id='3c7309b7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_BASE_ENTRY' value='0'/>
      <enumerator name='CW_BASE_TRACE_START' value='1'/>
      <enumerator name='CW_BASE_GAP' value='2'/>
      <enumerator name='CW_BASE_MOVED' value='3'/>
    </enum-decl>
    <enum-decl name='cw_status' id='c2700519'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_OK' value='0'/>
      <enumerator name='CW_ERROR_ARGUMENT' value='1'/>
      <enumerator name='CW_ERROR_MEMORY' value='2'/>
      <enumerator name='CW_ERROR_IO' value='3'/>
      <enumerator name='CW_ERROR_FORMAT' value='4'/>
      <enumerator name='CW_ERROR_INTERRUPTED' value='5'/>
      <enumerator name='CW_ERROR_CHANGED' value='6'/>
    </enum-decl>
    <enum-decl name='cw_time_unit' id='397d3f09'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_TIME_NANOSECONDS' value='0'/>
      <enumerator name='CW_TIME_TICKS' value='1'/>
      <enumerator name='CW_TIME_CYCLES' value='2'/>
      <enumerator name='CW_TIME_INSTRUCTIONS' value='3'/>
      <enumerator name='CW_TIME_NONE' value='4'/>
    </enum-decl>
    <enum-decl name='cw_trace_on_reason' id='58b18b7d'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_TRACE_ON_ENABLED' value='0'/>
      <enumerator name='CW_TRACE_ON_OVERFLOW' value='1'/>
      <enumerator name='CW_TRACE_ON_DEBUG_EXIT' value='2'/>
    </enum-decl>
    <enum-decl name='cw_transaction_step' id='87f2aa48'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_TRANSACTION_OPEN' value='0'/>
      <enumerator name='CW_TRANSACTION_START' value='1'/>
      <enumerator name='CW_TRANSACTION_COMMIT' value='2'/>
      <enumerator name='CW_TRANSACTION_FAILURE' value='3'/>
    </enum-decl>
    <enum-decl name='cw_waypoint' id='20c245a8'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_WAYPOINT_NONE' value='0'/>
      <enumerator name='CW_WAYPOINT_BRANCH' value='1'/>
      <enumerator name='CW_WAYPOINT_CALL' value='2'/>
      <enumerator name='CW_WAYPOINT_INDIRECT_BRANCH' value='3'/>
      <enumerator name='CW_WAYPOINT_INDIRECT_CALL' value='4'/>
      <enumerator name='CW_WAYPOINT_RETURN' value='5'/>
      <enumerator name='CW_WAYPOINT_EXCEPTION_RETURN' value='6'/>
      <enumerator name='CW_WAYPOINT_ISB' value='7'/>
      <enumerator name='CW_WAYPOINT_BARRIER' value='8'/>
      <enumerator name='CW_WAYPOINT_WAIT' value='9'/>
      <enumerator name='CW_WAYPOINT_TRANSACTION_START' value='10'/>
      <enumerator name='CW_WAYPOINT_LOAD_STORE' value='11'/>
    </enum-decl>
    <enum-decl name='flags' id='7e6c2973'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CW_EVENT_UNSELECTED_' value='128'/>
      <enumerator name='CW_RANGE_TAKEN_' value='1'/>
      <enumerator name='CW_RANGE_CONDITIONAL_' value='2'/>
      <enumerator name='CW_CONTEXT_HAS_LEVEL_' value='1'/>
      <enumerator name='CW_CONTEXT_HAS_CONTEXT_ID_' value='2'/>
      <enumerator name='CW_CONTEXT_HAS_VMID_' value='4'/>
      <enumerator name='CW_CONTEXT_AARCH64_' value='8'/>
      <enumerator name='CW_EXCEPTION_AT_TARGET_' value='1'/>
      <enumerator name='CW_EXCEPTION_TAIL_CHAINED_' value='2'/>
      <enumerator name='CW_EXCEPTION_FAULT_PENDING_' value='4'/>
      <enumerator name='CW_DATA_LOAD_' value='1'/>
      <enumerator name='CW_DATA_STORE_' value='2'/>
      <enumerator name='CW_DATA_HAS_VALUE_' value='4'/>
      <enumerator name='CW_DATA_BIG_ENDIAN_' value='8'/>
      <enumerator name='CW_DATA_COPROCESSOR_' value='16'/>
      <enumerator name='CW_DATA_STACK_FRAME_' value='32'/>
      <enumerator name='CW_DATA_FAILED_' value='64'/>
      <enumerator name='CW_DATA_OUT_OF_ORDER_' value='128'/>
      <enumerator name='CW_DATA_SUPPRESSED_' value='256'/>
      <enumerator name='CW_EXACT_DURATIONS_' value='1536'/>
      <enumerator name='CW_STEP_ENTRY_UNSEEN_' value='1'/>
      <enumerator name='CW_STEP_RETURN_UNSEEN_' value='2'/>
      <enumerator name='CW_STEP_EXCEPTION_' value='4'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <type-decl name='short int' size-in-bits='16' id='95e97e60'/>
    <class-decl name='cw_annotation' size-in-bits='1088' is-struct='yes' visibility='default' id='d467c0fd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='instructions' type-id='ba2b9702' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='targets' type-id='fb400ffb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='target_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='executed' type-id='9937227d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='branches' type-id='9937227d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='conditions' type-id='9937227d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='jumps' type-id='9937227d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='core' type-id='4a6948ae' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_branch' size-in-bits='192' is-struct='yes' visibility='default' id='6c3ced78'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='from' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='to' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='to_view' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_branch_count' size-in-bits='192' is-struct='yes' visibility='default' id='2cf43c14'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='from' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='to' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_buffer' size-in-bits='256' is-struct='yes' visibility='default' id='165b0442'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='framing' type-id='bfcf2533' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='first_source' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='240'>
        <var-decl name='source_count' type-id='149c6638' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_call_node' size-in-bits='704' is-struct='yes' visibility='default' id='09c84f3d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='routine' type-id='7674f301' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='depth' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='self' type-id='1656bf2a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='total' type-id='1656bf2a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='is_inlined' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_call_site' size-in-bits='832' is-struct='yes' visibility='default' id='4afe2b3e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='caller' type-id='7674f301' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='callee' type-id='7674f301' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='cost' type-id='1656bf2a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_call_step' size-in-bits='512' is-struct='yes' visibility='default' id='5d8ad2df'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='begin' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='end' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='off_cpu' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='interrupts' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='' type-id='ac5ab595' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='' type-id='ac5ab596' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='thread' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='depth' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='source' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='496'>
        <var-decl name='kind' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='504'>
        <var-decl name='flags' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_call_tree' size-in-bits='640' is-struct='yes' visibility='default' id='e1575245'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='thread' type-id='e222b2bb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='trace_id' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='context_id' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='gaps' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='total' type-id='1656bf2a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='nodes' type-id='4034423e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='node_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='switches' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_context' size-in-bits='96' is-struct='yes' visibility='default' id='89fa927b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context_id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='vmid' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='exception_level' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='72'>
        <var-decl name='security' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='80'>
        <var-decl name='isa' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='88'>
        <var-decl name='flags' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_cost' size-in-bits='128' is-struct='yes' visibility='default' id='a876fc6d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='instructions' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cycles' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_counted_instruction' size-in-bits='640' is-struct='yes' visibility='default' id='786a5741'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='size' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='168'>
        <var-decl name='isa' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='176'>
        <var-decl name='waypoint' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='184'>
        <var-decl name='is_conditional' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='passed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='failed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='cycles' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='samples' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='first_target' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='target_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='has_table' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_counter_wrap' size-in-bits='128' is-struct='yes' visibility='default' id='fee3c261'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='time' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='counters' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='72'>
        <var-decl name='pmu' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_coverage_count' size-in-bits='192' is-struct='yes' visibility='default' id='0ad57f8e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='covered' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='unknown' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='all' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_covered_branch' size-in-bits='192' is-struct='yes' visibility='default' id='f4593467'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='taken' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='not_taken' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_covered_file' size-in-bits='832' is-struct='yes' visibility='default' id='87cd7669'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='lines' type-id='f4d9de8c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='functions' type-id='46f42c3a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='branches' type-id='56e5c89a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='line_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='function_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='branch_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='line_ratio' type-id='ccbb3876' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='function_ratio' type-id='ccbb3876' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='branch_ratio' type-id='ccbb3876' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_covered_function' size-in-bits='320' is-struct='yes' visibility='default' id='199797b7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='symbol' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='ran' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_covered_line' size-in-bits='128' is-struct='yes' visibility='default' id='205bcd05'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='unknown' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_crash_site' size-in-bits='704' is-struct='yes' visibility='default' id='19af6fa7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='source' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='view' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='outcome' type-id='11a1058a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='fault' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='isa' type-id='e5249a72' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='time' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='base' type-id='e319c4b3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='instructions_after' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='last_function' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='handled_faults' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_cycles' size-in-bits='64' is-struct='yes' visibility='default' id='562d281f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='unknown' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_data' size-in-bits='192' is-struct='yes' visibility='default' id='065a7730'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='instruction' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='value' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='size' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='168'>
        <var-decl name='word' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='176'>
        <var-decl name='flags' type-id='149c6638' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_decoder_options' size-in-bits='256' is-struct='yes' visibility='default' id='64654075'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='mode' type-id='c5f88775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='threads' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='selection' type-id='8ff4d077' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pulse' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='pulse_self' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_difference' size-in-bits='384' is-struct='yes' visibility='default' id='ad516ddb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='6fc76037' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='met_gap' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='40'>
        <var-decl name='met_limit' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='48'>
        <var-decl name='precedes_gap' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='56'>
        <var-decl name='has_other_code' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='branches' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='run' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='source' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='view' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='isa' type-id='e5249a72' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='base' type-id='e319c4b3' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_event' size-in-bits='320' is-struct='yes' visibility='default' id='066f6f50'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='type' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8'>
        <var-decl name='id' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='16'>
        <var-decl name='source' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='view' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='' type-id='ac5ab597' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='' type-id='ac5ab598' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_exception' size-in-bits='192' is-struct='yes' visibility='default' id='5bd72de9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='return_address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='number' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='144'>
        <var-decl name='interrupt' type-id='23bd8cb5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_exception_trace' size-in-bits='192' is-struct='yes' visibility='default' id='2ef95cff'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='time' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='number' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='144'>
        <var-decl name='interrupt' type-id='23bd8cb5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='step' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_excess' size-in-bits='512' is-struct='yes' visibility='default' id='bee8d5eb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='routine' type-id='7674f301' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='time' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='typical_time' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='typical_calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_field' size-in-bits='192' is-struct='yes' visibility='default' id='fb4ac504'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='' type-id='ac5ab599' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='format' type-id='2ac35ba5' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_finding' size-in-bits='192' is-struct='yes' visibility='default' id='bcd77e75'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='code' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='message' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='advice' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_frame' size-in-bits='512' is-struct='yes' visibility='default' id='411d0935'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='5dc7e3c3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='module' type-id='3cb60c5f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='module_address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='function' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_function' size-in-bits='256' is-struct='yes' visibility='default' id='6e7cec90'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='symbol' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='start' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='end' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='isa' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_function_change' size-in-bits='384' is-struct='yes' visibility='default' id='19f95915'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='module' type-id='3cb60c5f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='instructions' type-id='c1c22e6c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='calls' type-id='c1c22e6c' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_gap' size-in-bits='192' is-struct='yes' visibility='default' id='a5be4d4c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='detail' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reason' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_instrumentation' size-in-bits='128' is-struct='yes' visibility='default' id='e5f5ab22'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='value' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='exception_level' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_lane' size-in-bits='82176' is-struct='yes' visibility='default' id='86dbdcba'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='has_timestamps' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='origin' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='width' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='instructions' type-id='48a35d76' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='33024'>
        <var-decl name='gaps' type-id='48a35d76' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='65792'>
        <var-decl name='gap_reasons' type-id='ac37b873' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_latency' size-in-bits='1024' is-struct='yes' visibility='default' id='a47f428a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='routine' type-id='7674f301' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='unfinished' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='min' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='median' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='p99' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='max' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='total' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='off_cpu' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='interrupts' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='preempted' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='nesting' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='928'>
        <var-decl name='precision' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='is_exception' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_latency_bin' size-in-bits='192' is-struct='yes' visibility='default' id='93a0a49c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='least' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='most' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_limits_met' size-in-bits='128' is-struct='yes' visibility='default' id='cd67ad09'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='tree' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8'>
        <var-decl name='stack' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='16'>
        <var-decl name='threads' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='shortest_slice' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_line' size-in-bits='192' is-struct='yes' visibility='default' id='eda331d2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='function' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_line_range' size-in-bits='256' is-struct='yes' visibility='default' id='672fd38c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='end' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='is_statement' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_location' size-in-bits='256' is-struct='yes' visibility='default' id='a786721f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='module' type-id='3cb60c5f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='function' type-id='147120ab' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='span' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_loss' size-in-bits='384' is-struct='yes' visibility='default' id='36729517'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='gaps' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='first_offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='first' type-id='6899cfb5' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_module_count' size-in-bits='128' is-struct='yes' visibility='default' id='d192f6ac'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='module' type-id='3cb60c5f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='instructions' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_packet' size-in-bits='2368' is-struct='yes' visibility='default' id='62703130'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='source' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='144'>
        <var-decl name='id' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='152'>
        <var-decl name='size' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='field_count' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='168'>
        <var-decl name='bytes' type-id='d0f1c0cb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='fields' type-id='96179e2b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_pc_sample' size-in-bits='192' is-struct='yes' visibility='default' id='523a9480'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='time' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='state' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_profile_row' size-in-bits='768' is-struct='yes' visibility='default' id='1366556a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='routine' type-id='7674f301' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='self' type-id='1656bf2a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='total' type-id='1656bf2a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='samples' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_range' size-in-bits='192' is-struct='yes' visibility='default' id='18e5d21d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='end' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='instructions' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='isa' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='168'>
        <var-decl name='waypoint' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='176'>
        <var-decl name='last_size' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='184'>
        <var-decl name='flags' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_range_count' size-in-bits='320' is-struct='yes' visibility='default' id='c1584715'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='first' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='last' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='end' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='not_taken' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_ratio' size-in-bits='128' is-struct='yes' visibility='default' id='cefdb58b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='covered' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='all' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_routine' size-in-bits='256' is-struct='yes' visibility='default' id='9e826268'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='module' type-id='3cb60c5f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='function' type-id='147120ab' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='number' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_running_total' size-in-bits='576' is-struct='yes' visibility='default' id='b46c4c62'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='routine' type-id='7674f301' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='instructions' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='samples' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='time' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='is_exception' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_setting' size-in-bits='128' is-struct='yes' visibility='default' id='e61758a4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='option' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='value' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_slice' size-in-bits='448' is-struct='yes' visibility='default' id='0ee4463a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='thread' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='begin' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='end' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='instructions' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='time' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='duration' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_slow_call' size-in-bits='896' is-struct='yes' visibility='default' id='5cd7339a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='routine' type-id='7674f301' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='call' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='thread' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='begin' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='duration' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='off_cpu' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='interrupts' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='median' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='typical_call' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='excess' type-id='ee7f143a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='excess_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_source' size-in-bits='1216' is-struct='yes' visibility='default' id='1b5b41fd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cpu' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='id' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='protocol' type-id='37eb1a57' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='core' type-id='4a6948ae' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='registers' type-id='388e96b8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_stimulus' size-in-bits='192' is-struct='yes' visibility='default' id='ef4f6818'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='time' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='value' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='master' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='144'>
        <var-decl name='channel' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='bits' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='168'>
        <var-decl name='marked' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_thread' size-in-bits='128' is-struct='yes' visibility='default' id='bff7a808'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pid' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='tid' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_timeline' size-in-bits='192' is-struct='yes' visibility='default' id='23c4939b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='slices' type-id='4f8c1353' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='has_timestamps' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_timestamp' size-in-bits='128' is-struct='yes' visibility='default' id='07282df8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='value' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cycles' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='has_cycles' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='104'>
        <var-decl name='frequency_changed' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='112'>
        <var-decl name='local' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_totals' size-in-bits='12608' is-struct='yes' visibility='default' id='53c78153'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='packets' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='syncs' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='instructions' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='cycles' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='losses' type-id='1a7b28c0' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_trigger' size-in-bits='8' is-struct='yes' visibility='default' id='3f309144'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='events' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_unknown_path' size-in-bits='192' is-struct='yes' visibility='default' id='fc4a7ff0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='next' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='instructions' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='isa' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cw_watchpoint' size-in-bits='192' is-struct='yes' visibility='default' id='5c496f9b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='time' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pc' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='address' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='value' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='pc_size' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='168'>
        <var-decl name='address_size' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='176'>
        <var-decl name='value_size' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='184'>
        <var-decl name='comparator' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='191'>
        <var-decl name='write' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int16_t' type-id='95e97e60' id='03896e23'/>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__uint16_t' type-id='f0981eed' id='253c2d2a'/>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='cw_annotation' type-id='d467c0fd' id='642c5cb2'/>
    <typedef-decl name='cw_annotator' type-id='203c8834' id='aaeebff9'/>
    <typedef-decl name='cw_branch' type-id='6c3ced78' id='50a34e2b'/>
    <typedef-decl name='cw_branch_count' type-id='2cf43c14' id='7b175c23'/>
    <typedef-decl name='cw_buffer' type-id='165b0442' id='17352e89'/>
    <typedef-decl name='cw_call_node' type-id='09c84f3d' id='68502eb0'/>
    <typedef-decl name='cw_call_site' type-id='4afe2b3e' id='df74928f'/>
    <typedef-decl name='cw_call_step' type-id='5d8ad2df' id='ef7f6cc6'/>
    <typedef-decl name='cw_call_tree' type-id='e1575245' id='66a32684'/>
    <typedef-decl name='cw_capture' type-id='0bdea65a' id='3530180b'/>
    <typedef-decl name='cw_code_callback' type-id='af24f6c6' id='e4f0c138'/>
    <typedef-decl name='cw_context' type-id='89fa927b' id='0a2c855a'/>
    <typedef-decl name='cw_core_profile' type-id='71ace1c2' id='4a6948ae'/>
    <typedef-decl name='cw_cost' type-id='a876fc6d' id='1656bf2a'/>
    <typedef-decl name='cw_counted_instruction' type-id='786a5741' id='248356cc'/>
    <typedef-decl name='cw_counter_wrap' type-id='fee3c261' id='9a7624aa'/>
    <typedef-decl name='cw_coverage_count' type-id='0ad57f8e' id='9937227d'/>
    <typedef-decl name='cw_covered_branch' type-id='f4593467' id='01aa2464'/>
    <typedef-decl name='cw_covered_file' type-id='87cd7669' id='1e69cd0a'/>
    <typedef-decl name='cw_covered_function' type-id='199797b7' id='64d587a4'/>
    <typedef-decl name='cw_covered_line' type-id='205bcd05' id='33a8759e'/>
    <typedef-decl name='cw_crash' type-id='5b6eb30b' id='bfd8b55e'/>
    <typedef-decl name='cw_crash_site' type-id='19af6fa7' id='58714478'/>
    <typedef-decl name='cw_cycles' type-id='562d281f' id='4ec26558'/>
    <typedef-decl name='cw_data' type-id='065a7730' id='67270cfb'/>
    <typedef-decl name='cw_decode_mode' type-id='8f84ded9' id='c5f88775'/>
    <typedef-decl name='cw_decoder' type-id='f1435228' id='312968d5'/>
    <typedef-decl name='cw_decoder_options' type-id='64654075' id='7161fa70'/>
    <typedef-decl name='cw_diff' type-id='54155bff' id='c563d830'/>
    <typedef-decl name='cw_difference' type-id='ad516ddb' id='9118edec'/>
    <typedef-decl name='cw_difference_kind' type-id='06e06b1b' id='6fc76037'/>
    <typedef-decl name='cw_event' type-id='066f6f50' id='d81dac01'/>
    <typedef-decl name='cw_event_type' type-id='eee549e6' id='3cc447ba'/>
    <typedef-decl name='cw_exception' type-id='5bd72de9' id='8fa79bec'/>
    <typedef-decl name='cw_exception_step' type-id='2bb3eb8f' id='adaae753'/>
    <typedef-decl name='cw_exception_trace' type-id='2ef95cff' id='95796caa'/>
    <typedef-decl name='cw_excess' type-id='bee8d5eb' id='448aa3a4'/>
    <typedef-decl name='cw_export_format' type-id='342ffc75' id='14971bc1'/>
    <typedef-decl name='cw_exporter' type-id='c807b959' id='1568d542'/>
    <typedef-decl name='cw_extractor' type-id='db908fb0' id='2e219b2d'/>
    <typedef-decl name='cw_fault_outcome' type-id='e90f1796' id='11a1058a'/>
    <typedef-decl name='cw_field' type-id='fb4ac504' id='4e13decd'/>
    <typedef-decl name='cw_field_format' type-id='101d3d69' id='2ac35ba5'/>
    <typedef-decl name='cw_finding' type-id='bcd77e75' id='8c5b8bd8'/>
    <typedef-decl name='cw_frame' type-id='411d0935' id='c9153a98'/>
    <typedef-decl name='cw_frame_kind' type-id='ede3eb2f' id='5dc7e3c3'/>
    <typedef-decl name='cw_framing' type-id='4c92b027' id='bfcf2533'/>
    <typedef-decl name='cw_function' type-id='6e7cec90' id='aa7d7cb3'/>
    <typedef-decl name='cw_function_change' type-id='19f95915' id='9b97a454'/>
    <typedef-decl name='cw_gap' type-id='a5be4d4c' id='6899cfb5'/>
    <typedef-decl name='cw_gap_reason' type-id='3205003e' id='3dcd1d3a'/>
    <typedef-decl name='cw_instrumentation' type-id='e5f5ab22' id='91e8925f'/>
    <typedef-decl name='cw_isa' type-id='b0fbd416' id='e5249a72'/>
    <typedef-decl name='cw_lane' type-id='86dbdcba' id='efaaeb61'/>
    <typedef-decl name='cw_latency' type-id='a47f428a' id='7ae0a00b'/>
    <typedef-decl name='cw_latency_bin' type-id='93a0a49c' id='ec734705'/>
    <typedef-decl name='cw_limits_met' type-id='cd67ad09' id='8c33c7ae'/>
    <typedef-decl name='cw_line' type-id='eda331d2' id='56724079'/>
    <typedef-decl name='cw_line_range' type-id='672fd38c' id='5eb0ab5f'/>
    <typedef-decl name='cw_location' type-id='a786721f' id='1c9b3f04'/>
    <typedef-decl name='cw_loss' type-id='36729517' id='9f80b814'/>
    <typedef-decl name='cw_module' type-id='9eaa3040' id='b5c7f7df'/>
    <typedef-decl name='cw_module_count' type-id='d192f6ac' id='e09f678f'/>
    <typedef-decl name='cw_packet' type-id='62703130' id='af4d29ff'/>
    <typedef-decl name='cw_pc_sample' type-id='523a9480' id='3f317af9'/>
    <typedef-decl name='cw_profile' type-id='6d3ee06d' id='759a6edc'/>
    <typedef-decl name='cw_profile_detail' type-id='c8d98bdc' id='427e3ec8'/>
    <typedef-decl name='cw_profile_row' type-id='1366556a' id='2d3e06d7'/>
    <typedef-decl name='cw_protocol' type-id='ae8ebd8b' id='37eb1a57'/>
    <typedef-decl name='cw_range' type-id='18e5d21d' id='30651f88'/>
    <typedef-decl name='cw_range_count' type-id='c1584715' id='2cd3a584'/>
    <typedef-decl name='cw_ratio' type-id='cefdb58b' id='ccbb3876'/>
    <typedef-decl name='cw_register' type-id='9237eaa2' id='39be6bc6'/>
    <typedef-decl name='cw_routine' type-id='9e826268' id='7674f301'/>
    <typedef-decl name='cw_running_total' type-id='b46c4c62' id='5ba2b0bf'/>
    <typedef-decl name='cw_sample_state' type-id='1920e5bb' id='d8040927'/>
    <typedef-decl name='cw_security_state' type-id='c13c8617' id='2d7cdd43'/>
    <typedef-decl name='cw_seek_direction' type-id='00cd089d' id='14325ca1'/>
    <typedef-decl name='cw_selection' type-id='1498b3c6' id='723475d7'/>
    <typedef-decl name='cw_setting' type-id='e61758a4' id='160a2bf9'/>
    <typedef-decl name='cw_slice' type-id='0ee4463a' id='3f48c1bb'/>
    <typedef-decl name='cw_slow_call' type-id='5cd7339a' id='8c6d7ae7'/>
    <typedef-decl name='cw_source' type-id='1b5b41fd' id='24b51dc6'/>
    <typedef-decl name='cw_stack_base' type-id='3c7309b7' id='e319c4b3'/>
    <typedef-decl name='cw_status' type-id='c2700519' id='89b33d45'/>
    <typedef-decl name='cw_stimulus' type-id='ef4f6818' id='13820dd7'/>
    <typedef-decl name='cw_thread' type-id='bff7a808' id='e222b2bb'/>
    <typedef-decl name='cw_time_unit' type-id='397d3f09' id='7ab665ed'/>
    <typedef-decl name='cw_timeline' type-id='23c4939b' id='10a7fdc8'/>
    <typedef-decl name='cw_timestamp' type-id='07282df8' id='cd2d3a11'/>
    <typedef-decl name='cw_totals' type-id='53c78153' id='468ef7e0'/>
    <typedef-decl name='cw_trace_on_reason' type-id='58b18b7d' id='c09d2d31'/>
    <typedef-decl name='cw_transaction_step' type-id='87f2aa48' id='f5d1965c'/>
    <typedef-decl name='cw_trigger' type-id='3f309144' id='f156599d'/>
    <typedef-decl name='cw_unknown_path' type-id='fc4a7ff0' id='549e91b3'/>
    <typedef-decl name='cw_watchpoint' type-id='5c496f9b' id='cd913124'/>
    <typedef-decl name='cw_waypoint' type-id='20c245a8' id='1bd9a3fc'/>
    <typedef-decl name='cw_write_callback' type-id='59284382' id='de8f9304'/>
    <typedef-decl name='int16_t' type-id='03896e23' id='23bd8cb5'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='uint16_t' type-id='253c2d2a' id='149c6638'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <array-type-def dimensions='1' type-id='8f92235e' size-in-bits='1024' id='388e96b8'>
      <subrange length='32' type-id='f0981eeb' id='ae5bde82'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='8f92235e' size-in-bits='16384' id='ac37b873'>
      <subrange length='512' type-id='f0981eeb' id='c11630dd'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='128' id='c1c22e6c'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='32768' id='48a35d76'>
      <subrange length='512' type-id='f0981eeb' id='c11630dd'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='256' id='d0f1c0cb'>
      <subrange length='32' type-id='f0981eeb' id='ae5bde82'/>
    </array-type-def>
    <union-decl name='__anonymous_union__1' size-in-bits='192' is-anonymous='yes' visibility='default' id='ac5ab598'>
      <data-member access='public'>
        <var-decl name='range' type-id='30651f88' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='gap' type-id='6899cfb5' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='trace_on' type-id='c09d2d31' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='context' type-id='0a2c855a' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='exception' type-id='8fa79bec' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='unknown_path' type-id='549e91b3' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='data' type-id='67270cfb' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='timestamp' type-id='cd2d3a11' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='cycles' type-id='4ec26558' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='trigger' type-id='f156599d' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='transaction' type-id='f5d1965c' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='instrumentation' type-id='91e8925f' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='stimulus' type-id='13820dd7' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='frequency' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='exception_trace' type-id='95796caa' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='pc_sample' type-id='3f317af9' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='watchpoint' type-id='cd913124' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='counter_wrap' type-id='9a7624aa' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='branch' type-id='50a34e2b' visibility='default'/>
      </data-member>
    </union-decl>
    <union-decl name='__anonymous_union__4' size-in-bits='32' is-anonymous='yes' visibility='default' id='ac5ab596'>
      <data-member access='public'>
        <var-decl name='routine' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='comparator' type-id='8f92235e' visibility='default'/>
      </data-member>
    </union-decl>
    <union-decl name='__anonymous_union__3' size-in-bits='64' is-anonymous='yes' visibility='default' id='ac5ab595'>
      <data-member access='public'>
        <var-decl name='call' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='value' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </union-decl>
    <union-decl name='__anonymous_union__' size-in-bits='64' is-anonymous='yes' visibility='default' id='ac5ab597'>
      <data-member access='public'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='time' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </union-decl>
    <union-decl name='__anonymous_union__2' size-in-bits='64' is-anonymous='yes' visibility='default' id='ac5ab599'>
      <data-member access='public'>
        <var-decl name='value' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='text' type-id='80f4b756' visibility='default'/>
      </data-member>
    </union-decl>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <type-decl name='unsigned short int' size-in-bits='16' id='f0981eed'/>
    <pointer-type-def type-id='e0e37a39' size-in-bits='64' id='af3b614d'/>
    <pointer-type-def type-id='afda1502' size-in-bits='64' id='51d97e24'/>
    <pointer-type-def type-id='412fdc77' size-in-bits='64' id='7cbcf70b'/>
    <pointer-type-def type-id='c35f8e80' size-in-bits='64' id='dfe13862'/>
    <pointer-type-def type-id='6bc57215' size-in-bits='64' id='90eacb91'/>
    <pointer-type-def type-id='e6736b5d' size-in-bits='64' id='08ce8049'/>
    <pointer-type-def type-id='c894953d' size-in-bits='64' id='d8e6b335'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <pointer-type-def type-id='403dbc71' size-in-bits='64' id='e5f872ed'/>
    <pointer-type-def type-id='6019cf09' size-in-bits='64' id='5309123d'/>
    <pointer-type-def type-id='4929febe' size-in-bits='64' id='d9221900'/>
    <pointer-type-def type-id='6611ff98' size-in-bits='64' id='cf1821c2'/>
    <pointer-type-def type-id='68b30b53' size-in-bits='64' id='1cdfde5f'/>
    <pointer-type-def type-id='c8ad4f2d' size-in-bits='64' id='117a8f99'/>
    <pointer-type-def type-id='3c3d9115' size-in-bits='64' id='e40137d9'/>
    <pointer-type-def type-id='dc133cf0' size-in-bits='64' id='28675122'/>
    <pointer-type-def type-id='1d780ff9' size-in-bits='64' id='5e2bce2d'/>
    <pointer-type-def type-id='f2663690' size-in-bits='64' id='f4bdfc6a'/>
    <pointer-type-def type-id='f2fbfef7' size-in-bits='64' id='64ef1aa3'/>
    <pointer-type-def type-id='3f7339e3' size-in-bits='64' id='b30cf3df'/>
    <pointer-type-def type-id='9dbf80ee' size-in-bits='64' id='acd437c8'/>
    <pointer-type-def type-id='eae7abb7' size-in-bits='64' id='08135a53'/>
    <pointer-type-def type-id='04bb8cf9' size-in-bits='64' id='bdb03b0d'/>
    <pointer-type-def type-id='1f8718e8' size-in-bits='64' id='3d56990a'/>
    <pointer-type-def type-id='889ea3d2' size-in-bits='64' id='4ecc883c'/>
    <pointer-type-def type-id='40c40373' size-in-bits='64' id='9e3d412f'/>
    <pointer-type-def type-id='14da7cd4' size-in-bits='64' id='6a208346'/>
    <pointer-type-def type-id='5772fcaf' size-in-bits='64' id='d97ff843'/>
    <pointer-type-def type-id='733876bb' size-in-bits='64' id='a40f27d7'/>
    <pointer-type-def type-id='f878611f' size-in-bits='64' id='d6c59f63'/>
    <pointer-type-def type-id='891e2e1d' size-in-bits='64' id='35fa5179'/>
    <pointer-type-def type-id='edd01b1b' size-in-bits='64' id='bd3aa04f'/>
    <pointer-type-def type-id='d050ed6f' size-in-bits='64' id='95fd13bb'/>
    <pointer-type-def type-id='99078a76' size-in-bits='64' id='ed0c9110'/>
    <pointer-type-def type-id='4b37392e' size-in-bits='64' id='5ec70f68'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <qualified-type-def type-id='7b175c23' const='yes' id='d7fc58d3'/>
    <pointer-type-def type-id='d7fc58d3' size-in-bits='64' id='fb400ffb'/>
    <pointer-type-def type-id='fb400ffb' size-in-bits='64' id='56d8e603'/>
    <qualified-type-def type-id='17352e89' const='yes' id='fcf1aff9'/>
    <pointer-type-def type-id='fcf1aff9' size-in-bits='64' id='0377c929'/>
    <pointer-type-def type-id='fbbf5138' size-in-bits='64' id='2f82f62a'/>
    <qualified-type-def type-id='68502eb0' const='yes' id='f50493a0'/>
    <pointer-type-def type-id='f50493a0' size-in-bits='64' id='4034423e'/>
    <qualified-type-def type-id='df74928f' const='yes' id='ec4aca3f'/>
    <pointer-type-def type-id='ec4aca3f' size-in-bits='64' id='0ebc1f0f'/>
    <pointer-type-def type-id='0ebc1f0f' size-in-bits='64' id='5725073f'/>
    <qualified-type-def type-id='ef7f6cc6' const='yes' id='7f2e8d56'/>
    <pointer-type-def type-id='7f2e8d56' size-in-bits='64' id='b248ba34'/>
    <pointer-type-def type-id='b248ba34' size-in-bits='64' id='c67cfd3a'/>
    <qualified-type-def type-id='66a32684' const='yes' id='15b4a8b4'/>
    <pointer-type-def type-id='15b4a8b4' size-in-bits='64' id='c96570ba'/>
    <pointer-type-def type-id='b9d321dc' size-in-bits='64' id='72c2efb6'/>
    <pointer-type-def type-id='c96570ba' size-in-bits='64' id='9ab032b0'/>
    <qualified-type-def type-id='3530180b' const='yes' id='1b12535b'/>
    <pointer-type-def type-id='1b12535b' size-in-bits='64' id='0ed95ae3'/>
    <qualified-type-def type-id='248356cc' const='yes' id='bbb8f61c'/>
    <pointer-type-def type-id='bbb8f61c' size-in-bits='64' id='ba2b9702'/>
    <qualified-type-def type-id='01aa2464' const='yes' id='c6415d14'/>
    <pointer-type-def type-id='c6415d14' size-in-bits='64' id='56e5c89a'/>
    <qualified-type-def type-id='1e69cd0a' const='yes' id='f574c6da'/>
    <pointer-type-def type-id='f574c6da' size-in-bits='64' id='56d52bd0'/>
    <pointer-type-def type-id='56d52bd0' size-in-bits='64' id='ab943a8e'/>
    <qualified-type-def type-id='64d587a4' const='yes' id='c6ee2f34'/>
    <pointer-type-def type-id='c6ee2f34' size-in-bits='64' id='46f42c3a'/>
    <qualified-type-def type-id='33a8759e' const='yes' id='b856eeee'/>
    <pointer-type-def type-id='b856eeee' size-in-bits='64' id='f4d9de8c'/>
    <qualified-type-def type-id='58714478' const='yes' id='003f09c8'/>
    <pointer-type-def type-id='003f09c8' size-in-bits='64' id='453c8ec6'/>
    <pointer-type-def type-id='453c8ec6' size-in-bits='64' id='ea54fd84'/>
    <qualified-type-def type-id='312968d5' const='yes' id='7f74e0c5'/>
    <pointer-type-def type-id='7f74e0c5' size-in-bits='64' id='93fe183d'/>
    <qualified-type-def type-id='7161fa70' const='yes' id='48648960'/>
    <pointer-type-def type-id='48648960' size-in-bits='64' id='40441f7e'/>
    <qualified-type-def type-id='c563d830' const='yes' id='074cba20'/>
    <pointer-type-def type-id='074cba20' size-in-bits='64' id='87c8ddbe'/>
    <qualified-type-def type-id='d81dac01' const='yes' id='0dc62111'/>
    <pointer-type-def type-id='0dc62111' size-in-bits='64' id='e9e64fe1'/>
    <qualified-type-def type-id='448aa3a4' const='yes' id='7da8a734'/>
    <pointer-type-def type-id='7da8a734' size-in-bits='64' id='ee7f143a'/>
    <qualified-type-def type-id='1568d542' const='yes' id='36ea8352'/>
    <pointer-type-def type-id='36ea8352' size-in-bits='64' id='eb2cf5e8'/>
    <qualified-type-def type-id='2e219b2d' const='yes' id='4db6771d'/>
    <pointer-type-def type-id='4db6771d' size-in-bits='64' id='8d3dab95'/>
    <qualified-type-def type-id='8c5b8bd8' const='yes' id='6e3b0968'/>
    <pointer-type-def type-id='6e3b0968' size-in-bits='64' id='c8ef92e6'/>
    <pointer-type-def type-id='28c987d1' size-in-bits='64' id='6793e445'/>
    <pointer-type-def type-id='c8ef92e6' size-in-bits='64' id='1d241724'/>
    <qualified-type-def type-id='c9153a98' const='yes' id='70796bc8'/>
    <pointer-type-def type-id='70796bc8' size-in-bits='64' id='f124d4c6'/>
    <pointer-type-def type-id='866041a1' size-in-bits='64' id='8e0943f5'/>
    <pointer-type-def type-id='f124d4c6' size-in-bits='64' id='88fb2f84'/>
    <qualified-type-def type-id='aa7d7cb3' const='yes' id='bc6033a3'/>
    <pointer-type-def type-id='bc6033a3' size-in-bits='64' id='147120ab'/>
    <pointer-type-def type-id='147120ab' size-in-bits='64' id='af162b13'/>
    <qualified-type-def type-id='9b97a454' const='yes' id='f1d0dc44'/>
    <pointer-type-def type-id='f1d0dc44' size-in-bits='64' id='19cb012a'/>
    <pointer-type-def type-id='19cb012a' size-in-bits='64' id='9a929300'/>
    <qualified-type-def type-id='efaaeb61' const='yes' id='83ed27d1'/>
    <pointer-type-def type-id='83ed27d1' size-in-bits='64' id='a955f021'/>
    <pointer-type-def type-id='93bfdb33' size-in-bits='64' id='e919139f'/>
    <qualified-type-def type-id='7ae0a00b' const='yes' id='d233925b'/>
    <pointer-type-def type-id='d233925b' size-in-bits='64' id='582f87e3'/>
    <pointer-type-def type-id='582f87e3' size-in-bits='64' id='9bd2c16b'/>
    <qualified-type-def type-id='ec734705' const='yes' id='73039a75'/>
    <pointer-type-def type-id='73039a75' size-in-bits='64' id='6dac038d'/>
    <pointer-type-def type-id='6dac038d' size-in-bits='64' id='4cc9bfe5'/>
    <qualified-type-def type-id='5eb0ab5f' const='yes' id='c182dbcf'/>
    <pointer-type-def type-id='c182dbcf' size-in-bits='64' id='8600297f'/>
    <pointer-type-def type-id='8600297f' size-in-bits='64' id='474110cf'/>
    <qualified-type-def type-id='b5c7f7df' const='yes' id='5266b9af'/>
    <pointer-type-def type-id='5266b9af' size-in-bits='64' id='3cb60c5f'/>
    <pointer-type-def type-id='3cb60c5f' size-in-bits='64' id='07959c2f'/>
    <qualified-type-def type-id='e09f678f' const='yes' id='2f623e3f'/>
    <pointer-type-def type-id='2f623e3f' size-in-bits='64' id='aca7bb0f'/>
    <pointer-type-def type-id='aca7bb0f' size-in-bits='64' id='f10b9b3f'/>
    <qualified-type-def type-id='759a6edc' const='yes' id='014478ec'/>
    <pointer-type-def type-id='014478ec' size-in-bits='64' id='c4ca1fb2'/>
    <qualified-type-def type-id='2d3e06d7' const='yes' id='4d9947c7'/>
    <pointer-type-def type-id='4d9947c7' size-in-bits='64' id='154c3a17'/>
    <pointer-type-def type-id='154c3a17' size-in-bits='64' id='c3ffae07'/>
    <qualified-type-def type-id='2cd3a584' const='yes' id='57ba4814'/>
    <pointer-type-def type-id='57ba4814' size-in-bits='64' id='583fb99a'/>
    <pointer-type-def type-id='583fb99a' size-in-bits='64' id='9c515010'/>
    <qualified-type-def type-id='5ba2b0bf' const='yes' id='0becc76f'/>
    <pointer-type-def type-id='0becc76f' size-in-bits='64' id='0abdb19f'/>
    <pointer-type-def type-id='0abdb19f' size-in-bits='64' id='9d9ebfef'/>
    <qualified-type-def type-id='723475d7' const='yes' id='dc1dd427'/>
    <pointer-type-def type-id='dc1dd427' size-in-bits='64' id='8ff4d077'/>
    <qualified-type-def type-id='160a2bf9' const='yes' id='1d43dae9'/>
    <pointer-type-def type-id='1d43dae9' size-in-bits='64' id='d4d160f9'/>
    <pointer-type-def type-id='d4d160f9' size-in-bits='64' id='d89b6c29'/>
    <qualified-type-def type-id='3f48c1bb' const='yes' id='5485bf6b'/>
    <pointer-type-def type-id='5485bf6b' size-in-bits='64' id='4f8c1353'/>
    <qualified-type-def type-id='8c6d7ae7' const='yes' id='86b61b17'/>
    <pointer-type-def type-id='86b61b17' size-in-bits='64' id='4dace107'/>
    <pointer-type-def type-id='4dace107' size-in-bits='64' id='742679d7'/>
    <qualified-type-def type-id='24b51dc6' const='yes' id='2159c996'/>
    <pointer-type-def type-id='2159c996' size-in-bits='64' id='3c5892f4'/>
    <pointer-type-def type-id='f9fdd19d' size-in-bits='64' id='d6529431'/>
    <qualified-type-def type-id='b96825af' const='yes' id='2b61797f'/>
    <pointer-type-def type-id='2b61797f' size-in-bits='64' id='9f7200cf'/>
    <pointer-type-def type-id='9f7200cf' size-in-bits='64' id='e577687f'/>
    <pointer-type-def type-id='642c5cb2' size-in-bits='64' id='3858832d'/>
    <pointer-type-def type-id='aaeebff9' size-in-bits='64' id='476b23e2'/>
    <pointer-type-def type-id='476b23e2' size-in-bits='64' id='35a953d8'/>
    <pointer-type-def type-id='3530180b' size-in-bits='64' id='d126fa38'/>
    <pointer-type-def type-id='47d55077' size-in-bits='64' id='48aa1113'/>
    <pointer-type-def type-id='e4f0c138' size-in-bits='64' id='54e97e11'/>
    <pointer-type-def type-id='bfd8b55e' size-in-bits='64' id='3e8e302b'/>
    <pointer-type-def type-id='3e8e302b' size-in-bits='64' id='7ad59193'/>
    <pointer-type-def type-id='312968d5' size-in-bits='64' id='e58b6a3e'/>
    <pointer-type-def type-id='e58b6a3e' size-in-bits='64' id='6e77fd7c'/>
    <pointer-type-def type-id='c563d830' size-in-bits='64' id='11dd0357'/>
    <pointer-type-def type-id='11dd0357' size-in-bits='64' id='9bec7dc7'/>
    <pointer-type-def type-id='9118edec' size-in-bits='64' id='0b73309b'/>
    <pointer-type-def type-id='d81dac01' size-in-bits='64' id='b7a09ca6'/>
    <pointer-type-def type-id='1568d542' size-in-bits='64' id='cf27c201'/>
    <pointer-type-def type-id='fa6e43a0' size-in-bits='64' id='0334f432'/>
    <pointer-type-def type-id='2e219b2d' size-in-bits='64' id='f5571376'/>
    <pointer-type-def type-id='f5571376' size-in-bits='64' id='941379d4'/>
    <pointer-type-def type-id='8c33c7ae' size-in-bits='64' id='4f9e6091'/>
    <pointer-type-def type-id='56724079' size-in-bits='64' id='c09a43d0'/>
    <pointer-type-def type-id='1c9b3f04' size-in-bits='64' id='d18a26f7'/>
    <pointer-type-def type-id='af4d29ff' size-in-bits='64' id='9d862b16'/>
    <pointer-type-def type-id='759a6edc' size-in-bits='64' id='ac0bd2fd'/>
    <pointer-type-def type-id='ac0bd2fd' size-in-bits='64' id='ad9ce875'/>
    <pointer-type-def type-id='ccbb3876' size-in-bits='64' id='f3e7003b'/>
    <pointer-type-def type-id='723475d7' size-in-bits='64' id='a88d9aac'/>
    <pointer-type-def type-id='ed4c8f8f' size-in-bits='64' id='12cb74bb'/>
    <pointer-type-def type-id='10a7fdc8' size-in-bits='64' id='3bdd38eb'/>
    <pointer-type-def type-id='468ef7e0' size-in-bits='64' id='6a57d853'/>
    <pointer-type-def type-id='de8f9304' size-in-bits='64' id='3c355673'/>
    <pointer-type-def type-id='405d516c' size-in-bits='64' id='a0841e66'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <pointer-type-def type-id='d9487405' size-in-bits='64' id='93abd4d9'/>
    <pointer-type-def type-id='a8d5ac11' size-in-bits='64' id='5256e7e5'/>
    <pointer-type-def type-id='c6f3e970' size-in-bits='64' id='d7bad48a'/>
    <pointer-type-def type-id='31d9e75a' size-in-bits='64' id='08078ea4'/>
    <pointer-type-def type-id='add2654e' size-in-bits='64' id='9cf4bc78'/>
    <pointer-type-def type-id='57afc93c' size-in-bits='64' id='47cc3ae6'/>
    <pointer-type-def type-id='170f2f28' size-in-bits='64' id='7a16772a'/>
    <pointer-type-def type-id='6f8eb40d' size-in-bits='64' id='0b44b4e1'/>
    <pointer-type-def type-id='6e1d585f' size-in-bits='64' id='e2f92ba3'/>
    <pointer-type-def type-id='355d9234' size-in-bits='64' id='2ab405b6'/>
    <pointer-type-def type-id='e55f4261' size-in-bits='64' id='be4e1f75'/>
    <pointer-type-def type-id='7433f80a' size-in-bits='64' id='34e421b4'/>
    <pointer-type-def type-id='d864003c' size-in-bits='64' id='65c7066e'/>
    <pointer-type-def type-id='5af83d61' size-in-bits='64' id='1c64af0d'/>
    <pointer-type-def type-id='499e1144' size-in-bits='64' id='4f056426'/>
    <pointer-type-def type-id='596878eb' size-in-bits='64' id='a50a28a7'/>
    <pointer-type-def type-id='469d0ed7' size-in-bits='64' id='8eaf7313'/>
    <pointer-type-def type-id='3dbbcc9b' size-in-bits='64' id='c12ea53f'/>
    <pointer-type-def type-id='24033f0c' size-in-bits='64' id='07eb52b6'/>
    <pointer-type-def type-id='d22c1761' size-in-bits='64' id='1428304d'/>
    <pointer-type-def type-id='1c445ae8' size-in-bits='64' id='97a61342'/>
    <pointer-type-def type-id='f791f526' size-in-bits='64' id='17972580'/>
    <pointer-type-def type-id='fedd5622' size-in-bits='64' id='0ea2f444'/>
    <pointer-type-def type-id='12b30fe6' size-in-bits='64' id='878df078'/>
    <pointer-type-def type-id='0ea7eb72' size-in-bits='64' id='63da879c'/>
    <pointer-type-def type-id='cc19dc63' size-in-bits='64' id='fcf052cf'/>
    <pointer-type-def type-id='68d7f9bf' size-in-bits='64' id='b5cabc03'/>
    <pointer-type-def type-id='d2894527' size-in-bits='64' id='e4673bb3'/>
    <pointer-type-def type-id='36896bdb' size-in-bits='64' id='34b68377'/>
    <pointer-type-def type-id='b78cabb8' size-in-bits='64' id='25e5be9a'/>
    <pointer-type-def type-id='b4c3613e' size-in-bits='64' id='cfc5b780'/>
    <pointer-type-def type-id='c0290d4e' size-in-bits='64' id='88b7eb50'/>
    <pointer-type-def type-id='4daa39e8' size-in-bits='64' id='b8215a2a'/>
    <pointer-type-def type-id='bc161a0c' size-in-bits='64' id='af13886e'/>
    <pointer-type-def type-id='3c1aea4c' size-in-bits='64' id='cb73f366'/>
    <pointer-type-def type-id='dde2afae' size-in-bits='64' id='dd300528'/>
    <pointer-type-def type-id='178526c8' size-in-bits='64' id='74ec28ba'/>
    <pointer-type-def type-id='49a94365' size-in-bits='64' id='a42a3701'/>
    <pointer-type-def type-id='31f4207c' size-in-bits='64' id='91fb08ce'/>
    <pointer-type-def type-id='d074f370' size-in-bits='64' id='8589c8e2'/>
    <pointer-type-def type-id='c733694b' size-in-bits='64' id='a759f5af'/>
    <pointer-type-def type-id='75ea96b2' size-in-bits='64' id='bbd5dcec'/>
    <pointer-type-def type-id='d38ece77' size-in-bits='64' id='d7ededeb'/>
    <pointer-type-def type-id='dffb4b03' size-in-bits='64' id='90aafa2f'/>
    <pointer-type-def type-id='33146d40' size-in-bits='64' id='72027b92'/>
    <pointer-type-def type-id='cd7595a5' size-in-bits='64' id='f7b79011'/>
    <pointer-type-def type-id='5ba9714e' size-in-bits='64' id='e3c25808'/>
    <pointer-type-def type-id='ba522238' size-in-bits='64' id='ca275e2a'/>
    <pointer-type-def type-id='a9392d7f' size-in-bits='64' id='72bc2523'/>
    <pointer-type-def type-id='f46c076b' size-in-bits='64' id='f702f58f'/>
    <pointer-type-def type-id='4e5357c8' size-in-bits='64' id='ac490d22'/>
    <pointer-type-def type-id='f7b3c63a' size-in-bits='64' id='25241dbc'/>
    <pointer-type-def type-id='8024a46a' size-in-bits='64' id='00c03e64'/>
    <pointer-type-def type-id='627e60ea' size-in-bits='64' id='61d5e66c'/>
    <pointer-type-def type-id='c647cb54' size-in-bits='64' id='7fc7344e'/>
    <pointer-type-def type-id='83dd8d0f' size-in-bits='64' id='389a9a53'/>
    <pointer-type-def type-id='fa5ae13a' size-in-bits='64' id='80b8ace4'/>
    <pointer-type-def type-id='40b63eb4' size-in-bits='64' id='bf2a0eb6'/>
    <pointer-type-def type-id='ebf7069d' size-in-bits='64' id='d371b5e1'/>
    <pointer-type-def type-id='7035aa9f' size-in-bits='64' id='fbab1fb3'/>
    <pointer-type-def type-id='62815651' size-in-bits='64' id='ae9d1575'/>
    <pointer-type-def type-id='44c0d6d4' size-in-bits='64' id='945c92de'/>
    <pointer-type-def type-id='fa259059' size-in-bits='64' id='a4a353f5'/>
    <pointer-type-def type-id='0f9c9d40' size-in-bits='64' id='6dfd10d2'/>
    <pointer-type-def type-id='2d8a1d78' size-in-bits='64' id='8d8812c2'/>
    <pointer-type-def type-id='27103d92' size-in-bits='64' id='e4b8d12c'/>
    <pointer-type-def type-id='56989f0a' size-in-bits='64' id='eeffbddc'/>
    <pointer-type-def type-id='7c9c2b96' size-in-bits='64' id='ce6e8098'/>
    <pointer-type-def type-id='f6c3b550' size-in-bits='64' id='68c937fa'/>
    <pointer-type-def type-id='bfd80c89' size-in-bits='64' id='e05c22d5'/>
    <pointer-type-def type-id='b4cfb157' size-in-bits='64' id='985541ab'/>
    <pointer-type-def type-id='44779c1e' size-in-bits='64' id='fa4f1778'/>
    <pointer-type-def type-id='f9ffca42' size-in-bits='64' id='8ac2eb9c'/>
    <pointer-type-def type-id='11d99e9c' size-in-bits='64' id='1cd9da0e'/>
    <pointer-type-def type-id='f279b25e' size-in-bits='64' id='f37b5708'/>
    <pointer-type-def type-id='75419bec' size-in-bits='64' id='8e64f816'/>
    <pointer-type-def type-id='dab61362' size-in-bits='64' id='99da1494'/>
    <pointer-type-def type-id='bb71a107' size-in-bits='64' id='826d96e3'/>
    <pointer-type-def type-id='9c313c2d' size-in-bits='64' id='5d6479ae'/>
    <pointer-type-def type-id='afd35170' size-in-bits='64' id='56a257a2'/>
    <pointer-type-def type-id='08a1a208' size-in-bits='64' id='65199aca'/>
    <pointer-type-def type-id='3a1f1b6d' size-in-bits='64' id='f4779721'/>
    <pointer-type-def type-id='a73a7c33' size-in-bits='64' id='3475efe7'/>
    <pointer-type-def type-id='a839e049' size-in-bits='64' id='a5aaba0d'/>
    <pointer-type-def type-id='e8605d58' size-in-bits='64' id='6cb51122'/>
    <pointer-type-def type-id='1a6a4417' size-in-bits='64' id='106ba6fb'/>
    <pointer-type-def type-id='125973fc' size-in-bits='64' id='334abe6e'/>
    <pointer-type-def type-id='3e7bfafe' size-in-bits='64' id='85aafc50'/>
    <pointer-type-def type-id='287c39ab' size-in-bits='64' id='1a2db05f'/>
    <pointer-type-def type-id='a06c440e' size-in-bits='64' id='9adf5798'/>
    <pointer-type-def type-id='a5399b55' size-in-bits='64' id='555fe7e9'/>
    <pointer-type-def type-id='c5c76c9c' size-in-bits='64' id='b7f9d8e6'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <class-decl name='cw_annotator' is-struct='yes' visibility='default' is-declaration-only='yes' id='203c8834'/>
    <class-decl name='cw_capture' is-struct='yes' visibility='default' is-declaration-only='yes' id='0bdea65a'/>
    <class-decl name='cw_crash' is-struct='yes' visibility='default' is-declaration-only='yes' id='5b6eb30b'/>
    <class-decl name='cw_decoder' is-struct='yes' visibility='default' is-declaration-only='yes' id='f1435228'/>
    <class-decl name='cw_diff' is-struct='yes' visibility='default' is-declaration-only='yes' id='54155bff'/>
    <class-decl name='cw_exporter' is-struct='yes' visibility='default' is-declaration-only='yes' id='c807b959'/>
    <class-decl name='cw_extractor' is-struct='yes' visibility='default' is-declaration-only='yes' id='db908fb0'/>
    <class-decl name='cw_module' is-struct='yes' visibility='default' is-declaration-only='yes' id='9eaa3040'/>
    <class-decl name='cw_profile' is-struct='yes' visibility='default' is-declaration-only='yes' id='6d3ee06d'/>
    <class-decl name='cw_selection' is-struct='yes' visibility='default' is-declaration-only='yes' id='1498b3c6'/>
    <type-decl name='void' id='48b5725f'/>
    <var-decl name='cw_profile_lane_' type-id='e919139f' mangled-name='cw_profile_lane_' visibility='default' elf-symbol-id='cw_profile_lane_'/>
    <var-decl name='cw_annotator_new_' type-id='389a9a53' mangled-name='cw_annotator_new_' visibility='default' elf-symbol-id='cw_annotator_new_'/>
    <var-decl name='cw_annotator_free_' type-id='3475efe7' mangled-name='cw_annotator_free_' visibility='default' elf-symbol-id='cw_annotator_free_'/>
    <var-decl name='cw_annotate_sized_' type-id='e2f92ba3' mangled-name='cw_annotate_sized_' visibility='default' elf-symbol-id='cw_annotate_sized_'/>
    <var-decl name='cw_status_name_' type-id='35fa5179' mangled-name='cw_status_name_' visibility='default' elf-symbol-id='cw_status_name_'/>
    <var-decl name='cw_version_' type-id='e5f872ed' mangled-name='cw_version_' visibility='default' elf-symbol-id='cw_version_'/>
    <var-decl name='cw_profile_limits_met_sized_' type-id='f4779721' mangled-name='cw_profile_limits_met_sized_' visibility='default' elf-symbol-id='cw_profile_limits_met_sized_'/>
    <var-decl name='cw_profile_show_inlined_' type-id='91fb08ce' mangled-name='cw_profile_show_inlined_' visibility='default' elf-symbol-id='cw_profile_show_inlined_'/>
    <var-decl name='cw_profile_trees_sized_' type-id='90aafa2f' mangled-name='cw_profile_trees_sized_' visibility='default' elf-symbol-id='cw_profile_trees_sized_'/>
    <var-decl name='cw_profile_thread_' type-id='72c2efb6' mangled-name='cw_profile_thread_' visibility='default' elf-symbol-id='cw_profile_thread_'/>
    <var-decl name='cw_profile_time_unit_' type-id='a4a353f5' mangled-name='cw_profile_time_unit_' visibility='default' elf-symbol-id='cw_profile_time_unit_'/>
    <var-decl name='cw_profile_call_sites_sized_' type-id='bbd5dcec' mangled-name='cw_profile_call_sites_sized_' visibility='default' elf-symbol-id='cw_profile_call_sites_sized_'/>
    <var-decl name='cw_profile_timeline_sized_' type-id='80b8ace4' mangled-name='cw_profile_timeline_sized_' visibility='default' elf-symbol-id='cw_profile_timeline_sized_'/>
    <var-decl name='cw_capture_new_' type-id='48aa1113' mangled-name='cw_capture_new_' visibility='default' elf-symbol-id='cw_capture_new_'/>
    <var-decl name='cw_capture_free_' type-id='a5aaba0d' mangled-name='cw_capture_free_' visibility='default' elf-symbol-id='cw_capture_free_'/>
    <var-decl name='cw_capture_error_' type-id='5309123d' mangled-name='cw_capture_error_' visibility='default' elf-symbol-id='cw_capture_error_'/>
    <var-decl name='cw_capture_add_image_' type-id='34e421b4' mangled-name='cw_capture_add_image_' visibility='default' elf-symbol-id='cw_capture_add_image_'/>
    <var-decl name='cw_capture_add_context_image_' type-id='65c7066e' mangled-name='cw_capture_add_context_image_' visibility='default' elf-symbol-id='cw_capture_add_context_image_'/>
    <var-decl name='cw_capture_add_symbols_' type-id='34e421b4' mangled-name='cw_capture_add_symbols_' visibility='default' elf-symbol-id='cw_capture_add_symbols_'/>
    <var-decl name='cw_capture_add_memory_' type-id='8eaf7313' mangled-name='cw_capture_add_memory_' visibility='default' elf-symbol-id='cw_capture_add_memory_'/>
    <var-decl name='cw_capture_set_' type-id='be4e1f75' mangled-name='cw_capture_set_' visibility='default' elf-symbol-id='cw_capture_set_'/>
    <var-decl name='cw_capture_open_' type-id='2ab405b6' mangled-name='cw_capture_open_' visibility='default' elf-symbol-id='cw_capture_open_'/>
    <var-decl name='cw_capture_is_live_' type-id='51d97e24' mangled-name='cw_capture_is_live_' visibility='default' elf-symbol-id='cw_capture_is_live_'/>
    <var-decl name='cw_capture_is_branch_list_' type-id='51d97e24' mangled-name='cw_capture_is_branch_list_' visibility='default' elf-symbol-id='cw_capture_is_branch_list_'/>
    <var-decl name='cw_capture_describe_sized_' type-id='4f056426' mangled-name='cw_capture_describe_sized_' visibility='default' elf-symbol-id='cw_capture_describe_sized_'/>
    <var-decl name='cw_capture_inferred_' type-id='8d8812c2' mangled-name='cw_capture_inferred_' visibility='default' elf-symbol-id='cw_capture_inferred_'/>
    <var-decl name='cw_capture_counts_nanoseconds_' type-id='51d97e24' mangled-name='cw_capture_counts_nanoseconds_' visibility='default' elf-symbol-id='cw_capture_counts_nanoseconds_'/>
    <var-decl name='cw_capture_reads_file_' type-id='7cbcf70b' mangled-name='cw_capture_reads_file_' visibility='default' elf-symbol-id='cw_capture_reads_file_'/>
    <var-decl name='cw_capture_changed_image_' type-id='5309123d' mangled-name='cw_capture_changed_image_' visibility='default' elf-symbol-id='cw_capture_changed_image_'/>
    <var-decl name='cw_capture_source_count_' type-id='6dfd10d2' mangled-name='cw_capture_source_count_' visibility='default' elf-symbol-id='cw_capture_source_count_'/>
    <var-decl name='cw_capture_source_' type-id='d6529431' mangled-name='cw_capture_source_' visibility='default' elf-symbol-id='cw_capture_source_'/>
    <var-decl name='cw_capture_buffer_count_' type-id='6dfd10d2' mangled-name='cw_capture_buffer_count_' visibility='default' elf-symbol-id='cw_capture_buffer_count_'/>
    <var-decl name='cw_capture_buffer_' type-id='2f82f62a' mangled-name='cw_capture_buffer_' visibility='default' elf-symbol-id='cw_capture_buffer_'/>
    <var-decl name='cw_time_unit_name_' type-id='bd3aa04f' mangled-name='cw_time_unit_name_' visibility='default' elf-symbol-id='cw_time_unit_name_'/>
    <var-decl name='cw_capture_clock_' type-id='6dfd10d2' mangled-name='cw_capture_clock_' visibility='default' elf-symbol-id='cw_capture_clock_'/>
    <var-decl name='cw_capture_nanoseconds_' type-id='fa4f1778' mangled-name='cw_capture_nanoseconds_' visibility='default' elf-symbol-id='cw_capture_nanoseconds_'/>
    <var-decl name='cw_capture_add_callback_' type-id='1c64af0d' mangled-name='cw_capture_add_callback_' visibility='default' elf-symbol-id='cw_capture_add_callback_'/>
    <var-decl name='cw_capture_replace_code_' type-id='8eaf7313' mangled-name='cw_capture_replace_code_' visibility='default' elf-symbol-id='cw_capture_replace_code_'/>
    <var-decl name='cw_capture_move_image_' type-id='a50a28a7' mangled-name='cw_capture_move_image_' visibility='default' elf-symbol-id='cw_capture_move_image_'/>
    <var-decl name='cw_profile_coverage_sized_' type-id='72bc2523' mangled-name='cw_profile_coverage_sized_' visibility='default' elf-symbol-id='cw_profile_coverage_sized_'/>
    <var-decl name='cw_profile_functions_run_' type-id='ac490d22' mangled-name='cw_profile_functions_run_' visibility='default' elf-symbol-id='cw_profile_functions_run_'/>
    <var-decl name='cw_crash_new_' type-id='47cc3ae6' mangled-name='cw_crash_new_' visibility='default' elf-symbol-id='cw_crash_new_'/>
    <var-decl name='cw_crash_free_' type-id='6cb51122' mangled-name='cw_crash_free_' visibility='default' elf-symbol-id='cw_crash_free_'/>
    <var-decl name='cw_crash_add_' type-id='07eb52b6' mangled-name='cw_crash_add_' visibility='default' elf-symbol-id='cw_crash_add_'/>
    <var-decl name='cw_fault_outcome_name_' type-id='acd437c8' mangled-name='cw_fault_outcome_name_' visibility='default' elf-symbol-id='cw_fault_outcome_name_'/>
    <var-decl name='cw_crash_sites_sized_' type-id='c12ea53f' mangled-name='cw_crash_sites_sized_' visibility='default' elf-symbol-id='cw_crash_sites_sized_'/>
    <var-decl name='cw_crash_frames_sized_' type-id='1428304d' mangled-name='cw_crash_frames_sized_' visibility='default' elf-symbol-id='cw_crash_frames_sized_'/>
    <var-decl name='cw_crash_history_sized_' type-id='97a61342' mangled-name='cw_crash_history_sized_' visibility='default' elf-symbol-id='cw_crash_history_sized_'/>
    <var-decl name='cw_decoder_new_sized_' type-id='9cf4bc78' mangled-name='cw_decoder_new_sized_' visibility='default' elf-symbol-id='cw_decoder_new_sized_'/>
    <var-decl name='cw_decoder_free_' type-id='106ba6fb' mangled-name='cw_decoder_free_' visibility='default' elf-symbol-id='cw_decoder_free_'/>
    <var-decl name='cw_decoder_read_' type-id='0ea2f444' mangled-name='cw_decoder_read_' visibility='default' elf-symbol-id='cw_decoder_read_'/>
    <var-decl name='cw_decoder_read_packets_sized_' type-id='878df078' mangled-name='cw_decoder_read_packets_sized_' visibility='default' elf-symbol-id='cw_decoder_read_packets_sized_'/>
    <var-decl name='cw_decoder_feed_' type-id='fcf052cf' mangled-name='cw_decoder_feed_' visibility='default' elf-symbol-id='cw_decoder_feed_'/>
    <var-decl name='cw_decoder_finish_' type-id='106ba6fb' mangled-name='cw_decoder_finish_' visibility='default' elf-symbol-id='cw_decoder_finish_'/>
    <var-decl name='cw_decoder_time_unit_' type-id='945c92de' mangled-name='cw_decoder_time_unit_' visibility='default' elf-symbol-id='cw_decoder_time_unit_'/>
    <var-decl name='cw_decoder_progress_' type-id='8ac2eb9c' mangled-name='cw_decoder_progress_' visibility='default' elf-symbol-id='cw_decoder_progress_'/>
    <var-decl name='cw_decoder_totals_sized_' type-id='65199aca' mangled-name='cw_decoder_totals_sized_' visibility='default' elf-symbol-id='cw_decoder_totals_sized_'/>
    <var-decl name='cw_decoder_findings_sized_' type-id='17972580' mangled-name='cw_decoder_findings_sized_' visibility='default' elf-symbol-id='cw_decoder_findings_sized_'/>
    <var-decl name='cw_capture_debug_finding_' type-id='6793e445' mangled-name='cw_capture_debug_finding_' visibility='default' elf-symbol-id='cw_capture_debug_finding_'/>
    <var-decl name='cw_diff_new_' type-id='08078ea4' mangled-name='cw_diff_new_' visibility='default' elf-symbol-id='cw_diff_new_'/>
    <var-decl name='cw_diff_free_' type-id='334abe6e' mangled-name='cw_diff_free_' visibility='default' elf-symbol-id='cw_diff_free_'/>
    <var-decl name='cw_diff_next_run_' type-id='a0841e66' mangled-name='cw_diff_next_run_' visibility='default' elf-symbol-id='cw_diff_next_run_'/>
    <var-decl name='cw_diff_add_' type-id='34b68377' mangled-name='cw_diff_add_' visibility='default' elf-symbol-id='cw_diff_add_'/>
    <var-decl name='cw_difference_kind_name_' type-id='5e2bce2d' mangled-name='cw_difference_kind_name_' visibility='default' elf-symbol-id='cw_difference_kind_name_'/>
    <var-decl name='cw_diff_first_sized_' type-id='0b44b4e1' mangled-name='cw_diff_first_sized_' visibility='default' elf-symbol-id='cw_diff_first_sized_'/>
    <var-decl name='cw_diff_frames_sized_' type-id='b5cabc03' mangled-name='cw_diff_frames_sized_' visibility='default' elf-symbol-id='cw_diff_frames_sized_'/>
    <var-decl name='cw_diff_next_' type-id='8e0943f5' mangled-name='cw_diff_next_' visibility='default' elf-symbol-id='cw_diff_next_'/>
    <var-decl name='cw_diff_functions_sized_' type-id='e4673bb3' mangled-name='cw_diff_functions_sized_' visibility='default' elf-symbol-id='cw_diff_functions_sized_'/>
    <var-decl name='cw_diff_instructions_' type-id='1cd9da0e' mangled-name='cw_diff_instructions_' visibility='default' elf-symbol-id='cw_diff_instructions_'/>
    <var-decl name='cw_instruction_size_' type-id='985541ab' mangled-name='cw_instruction_size_' visibility='default' elf-symbol-id='cw_instruction_size_'/>
    <var-decl name='cw_event_type_name_' type-id='f4bdfc6a' mangled-name='cw_event_type_name_' visibility='default' elf-symbol-id='cw_event_type_name_'/>
    <var-decl name='cw_isa_name_' type-id='4ecc883c' mangled-name='cw_isa_name_' visibility='default' elf-symbol-id='cw_isa_name_'/>
    <var-decl name='cw_waypoint_name_' type-id='5ec70f68' mangled-name='cw_waypoint_name_' visibility='default' elf-symbol-id='cw_waypoint_name_'/>
    <var-decl name='cw_gap_reason_name_' type-id='3d56990a' mangled-name='cw_gap_reason_name_' visibility='default' elf-symbol-id='cw_gap_reason_name_'/>
    <var-decl name='cw_trace_on_reason_name_' type-id='95fd13bb' mangled-name='cw_trace_on_reason_name_' visibility='default' elf-symbol-id='cw_trace_on_reason_name_'/>
    <var-decl name='cw_security_state_name_' type-id='a40f27d7' mangled-name='cw_security_state_name_' visibility='default' elf-symbol-id='cw_security_state_name_'/>
    <var-decl name='cw_transaction_step_name_' type-id='ed0c9110' mangled-name='cw_transaction_step_name_' visibility='default' elf-symbol-id='cw_transaction_step_name_'/>
    <var-decl name='cw_exception_step_name_' type-id='64ef1aa3' mangled-name='cw_exception_step_name_' visibility='default' elf-symbol-id='cw_exception_step_name_'/>
    <var-decl name='cw_sample_state_name_' type-id='d97ff843' mangled-name='cw_sample_state_name_' visibility='default' elf-symbol-id='cw_sample_state_name_'/>
    <var-decl name='cw_export_format_name_' type-id='b30cf3df' mangled-name='cw_export_format_name_' visibility='default' elf-symbol-id='cw_export_format_name_'/>
    <var-decl name='cw_exporter_new_' type-id='0334f432' mangled-name='cw_exporter_new_' visibility='default' elf-symbol-id='cw_exporter_new_'/>
    <var-decl name='cw_exporter_free_' type-id='85aafc50' mangled-name='cw_exporter_free_' visibility='default' elf-symbol-id='cw_exporter_free_'/>
    <var-decl name='cw_exporter_set_' type-id='88b7eb50' mangled-name='cw_exporter_set_' visibility='default' elf-symbol-id='cw_exporter_set_'/>
    <var-decl name='cw_exporter_detail_' type-id='d7bad48a' mangled-name='cw_exporter_detail_' visibility='default' elf-symbol-id='cw_exporter_detail_'/>
    <var-decl name='cw_exporter_module_' type-id='dd300528' mangled-name='cw_exporter_module_' visibility='default' elf-symbol-id='cw_exporter_module_'/>
    <var-decl name='cw_export_profile_' type-id='74ec28ba' mangled-name='cw_export_profile_' visibility='default' elf-symbol-id='cw_export_profile_'/>
    <var-decl name='cw_export_steps_' type-id='cb73f366' mangled-name='cw_export_steps_' visibility='default' elf-symbol-id='cw_export_steps_'/>
    <var-decl name='cw_export_merged_' type-id='cfc5b780' mangled-name='cw_export_merged_' visibility='default' elf-symbol-id='cw_export_merged_'/>
    <var-decl name='cw_exporter_add_branches_' type-id='af13886e' mangled-name='cw_exporter_add_branches_' visibility='default' elf-symbol-id='cw_exporter_add_branches_'/>
    <var-decl name='cw_export_branch_list_' type-id='25e5be9a' mangled-name='cw_export_branch_list_' visibility='default' elf-symbol-id='cw_export_branch_list_'/>
    <var-decl name='cw_exporter_error_' type-id='d9221900' mangled-name='cw_exporter_error_' visibility='default' elf-symbol-id='cw_exporter_error_'/>
    <var-decl name='cw_exporter_note_' type-id='cf1821c2' mangled-name='cw_exporter_note_' visibility='default' elf-symbol-id='cw_exporter_note_'/>
    <var-decl name='cw_extractor_new_' type-id='7a16772a' mangled-name='cw_extractor_new_' visibility='default' elf-symbol-id='cw_extractor_new_'/>
    <var-decl name='cw_extractor_free_' type-id='1a2db05f' mangled-name='cw_extractor_free_' visibility='default' elf-symbol-id='cw_extractor_free_'/>
    <var-decl name='cw_extractor_read_' type-id='a42a3701' mangled-name='cw_extractor_read_' visibility='default' elf-symbol-id='cw_extractor_read_'/>
    <var-decl name='cw_extractor_done_' type-id='dfe13862' mangled-name='cw_extractor_done_' visibility='default' elf-symbol-id='cw_extractor_done_'/>
    <var-decl name='cw_extractor_finish_' type-id='1a2db05f' mangled-name='cw_extractor_finish_' visibility='default' elf-symbol-id='cw_extractor_finish_'/>
    <var-decl name='cw_extractor_progress_' type-id='f37b5708' mangled-name='cw_extractor_progress_' visibility='default' elf-symbol-id='cw_extractor_progress_'/>
    <var-decl name='cw_extractor_has_met_' type-id='90eacb91' mangled-name='cw_extractor_has_met_' visibility='default' elf-symbol-id='cw_extractor_has_met_'/>
    <var-decl name='cw_frame_kind_name_' type-id='08135a53' mangled-name='cw_frame_kind_name_' visibility='default' elf-symbol-id='cw_frame_kind_name_'/>
    <var-decl name='cw_stack_base_name_' type-id='d6c59f63' mangled-name='cw_stack_base_name_' visibility='default' elf-symbol-id='cw_stack_base_name_'/>
    <var-decl name='cw_profile_measure_latency_' type-id='a759f5af' mangled-name='cw_profile_measure_latency_' visibility='default' elf-symbol-id='cw_profile_measure_latency_'/>
    <var-decl name='cw_profile_latencies_sized_' type-id='e3c25808' mangled-name='cw_profile_latencies_sized_' visibility='default' elf-symbol-id='cw_profile_latencies_sized_'/>
    <var-decl name='cw_profile_histogram_sized_' type-id='bf2a0eb6' mangled-name='cw_profile_histogram_sized_' visibility='default' elf-symbol-id='cw_profile_histogram_sized_'/>
    <var-decl name='cw_profile_slowest_sized_' type-id='7fc7344e' mangled-name='cw_profile_slowest_sized_' visibility='default' elf-symbol-id='cw_profile_slowest_sized_'/>
    <var-decl name='cw_profile_elapsed_' type-id='826d96e3' mangled-name='cw_profile_elapsed_' visibility='default' elf-symbol-id='cw_profile_elapsed_'/>
    <var-decl name='cw_profile_new_' type-id='fbab1fb3' mangled-name='cw_profile_new_' visibility='default' elf-symbol-id='cw_profile_new_'/>
    <var-decl name='cw_profile_free_' type-id='9adf5798' mangled-name='cw_profile_free_' visibility='default' elf-symbol-id='cw_profile_free_'/>
    <var-decl name='cw_profile_mode_' type-id='5256e7e5' mangled-name='cw_profile_mode_' visibility='default' elf-symbol-id='cw_profile_mode_'/>
    <var-decl name='cw_profile_add_' type-id='72027b92' mangled-name='cw_profile_add_' visibility='default' elf-symbol-id='cw_profile_add_'/>
    <var-decl name='cw_profile_end_capture_' type-id='8589c8e2' mangled-name='cw_profile_end_capture_' visibility='default' elf-symbol-id='cw_profile_end_capture_'/>
    <var-decl name='cw_profile_total_' type-id='93abd4d9' mangled-name='cw_profile_total_' visibility='default' elf-symbol-id='cw_profile_total_'/>
    <var-decl name='cw_profile_samples_' type-id='826d96e3' mangled-name='cw_profile_samples_' visibility='default' elf-symbol-id='cw_profile_samples_'/>
    <var-decl name='cw_profile_functions_sized_' type-id='00c03e64' mangled-name='cw_profile_functions_sized_' visibility='default' elf-symbol-id='cw_profile_functions_sized_'/>
    <var-decl name='cw_profile_lines_sized_' type-id='00c03e64' mangled-name='cw_profile_lines_sized_' visibility='default' elf-symbol-id='cw_profile_lines_sized_'/>
    <var-decl name='cw_profile_modules_sized_' type-id='25241dbc' mangled-name='cw_profile_modules_sized_' visibility='default' elf-symbol-id='cw_profile_modules_sized_'/>
    <var-decl name='cw_profile_findings_sized_' type-id='f7b79011' mangled-name='cw_profile_findings_sized_' visibility='default' elf-symbol-id='cw_profile_findings_sized_'/>
    <var-decl name='cw_profile_ranges_sized_' type-id='f702f58f' mangled-name='cw_profile_ranges_sized_' visibility='default' elf-symbol-id='cw_profile_ranges_sized_'/>
    <var-decl name='cw_profile_branches_sized_' type-id='ca275e2a' mangled-name='cw_profile_branches_sized_' visibility='default' elf-symbol-id='cw_profile_branches_sized_'/>
    <var-decl name='cw_profile_running_totals_sized_' type-id='61d5e66c' mangled-name='cw_profile_running_totals_sized_' visibility='default' elf-symbol-id='cw_profile_running_totals_sized_'/>
    <var-decl name='cw_export_coverage_' type-id='cb73f366' mangled-name='cw_export_coverage_' visibility='default' elf-symbol-id='cw_export_coverage_'/>
    <var-decl name='cw_is_saved_coverage_' type-id='af3b614d' mangled-name='cw_is_saved_coverage_' visibility='default' elf-symbol-id='cw_is_saved_coverage_'/>
    <var-decl name='cw_exporter_load_coverage_' type-id='b8215a2a' mangled-name='cw_exporter_load_coverage_' visibility='default' elf-symbol-id='cw_exporter_load_coverage_'/>
    <var-decl name='cw_decoder_seek_' type-id='63da879c' mangled-name='cw_decoder_seek_' visibility='default' elf-symbol-id='cw_decoder_seek_'/>
    <var-decl name='cw_selection_new_' type-id='12cb74bb' mangled-name='cw_selection_new_' visibility='default' elf-symbol-id='cw_selection_new_'/>
    <var-decl name='cw_selection_free_' type-id='555fe7e9' mangled-name='cw_selection_free_' visibility='default' elf-symbol-id='cw_selection_free_'/>
    <var-decl name='cw_selection_set_' type-id='d371b5e1' mangled-name='cw_selection_set_' visibility='default' elf-symbol-id='cw_selection_set_'/>
    <var-decl name='cw_selection_error_' type-id='e40137d9' mangled-name='cw_selection_error_' visibility='default' elf-symbol-id='cw_selection_error_'/>
    <var-decl name='cw_protocol_name_' type-id='9e3d412f' mangled-name='cw_protocol_name_' visibility='default' elf-symbol-id='cw_protocol_name_'/>
    <var-decl name='cw_framing_name_' type-id='bdb03b0d' mangled-name='cw_framing_name_' visibility='default' elf-symbol-id='cw_framing_name_'/>
    <var-decl name='cw_core_profile_name_' type-id='28675122' mangled-name='cw_core_profile_name_' visibility='default' elf-symbol-id='cw_core_profile_name_'/>
    <var-decl name='cw_register_name_' type-id='6a208346' mangled-name='cw_register_name_' visibility='default' elf-symbol-id='cw_register_name_'/>
    <var-decl name='cw_profile_keep_steps_' type-id='91fb08ce' mangled-name='cw_profile_keep_steps_' visibility='default' elf-symbol-id='cw_profile_keep_steps_'/>
    <var-decl name='cw_profile_read_steps_sized_' type-id='d7ededeb' mangled-name='cw_profile_read_steps_sized_' visibility='default' elf-symbol-id='cw_profile_read_steps_sized_'/>
    <var-decl name='cw_capture_thread_' type-id='ae9d1575' mangled-name='cw_capture_thread_' visibility='default' elf-symbol-id='cw_capture_thread_'/>
    <var-decl name='cw_capture_locate_sized_' type-id='56a257a2' mangled-name='cw_capture_locate_sized_' visibility='default' elf-symbol-id='cw_capture_locate_sized_'/>
    <var-decl name='cw_capture_code_' type-id='e4b8d12c' mangled-name='cw_capture_code_' visibility='default' elf-symbol-id='cw_capture_code_'/>
    <var-decl name='cw_module_path_' type-id='1cdfde5f' mangled-name='cw_module_path_' visibility='default' elf-symbol-id='cw_module_path_'/>
    <var-decl name='cw_module_build_id_' type-id='1cdfde5f' mangled-name='cw_module_build_id_' visibility='default' elf-symbol-id='cw_module_build_id_'/>
    <var-decl name='cw_module_code_' type-id='68c937fa' mangled-name='cw_module_code_' visibility='default' elf-symbol-id='cw_module_code_'/>
    <var-decl name='cw_module_file_offset_' type-id='99da1494' mangled-name='cw_module_file_offset_' visibility='default' elf-symbol-id='cw_module_file_offset_'/>
    <var-decl name='cw_module_text_address_' type-id='8e64f816' mangled-name='cw_module_text_address_' visibility='default' elf-symbol-id='cw_module_text_address_'/>
    <var-decl name='cw_module_functions_' type-id='eeffbddc' mangled-name='cw_module_functions_' visibility='default' elf-symbol-id='cw_module_functions_'/>
    <var-decl name='cw_function_name_' type-id='117a8f99' mangled-name='cw_function_name_' visibility='default' elf-symbol-id='cw_function_name_'/>
    <var-decl name='cw_function_is_named_' type-id='08ce8049' mangled-name='cw_function_is_named_' visibility='default' elf-symbol-id='cw_function_is_named_'/>
    <var-decl name='cw_module_lines_sized_' type-id='e05c22d5' mangled-name='cw_module_lines_sized_' visibility='default' elf-symbol-id='cw_module_lines_sized_'/>
    <var-decl name='cw_module_line_table_' type-id='ce6e8098' mangled-name='cw_module_line_table_' visibility='default' elf-symbol-id='cw_module_line_table_'/>
    <var-decl name='flags' type-id='7e6c2973' mangled-name='flags' visibility='default' elf-symbol-id='flags'/>
    <function-type size-in-bits='64' id='e0e37a39'>
      <parameter type-id='80f4b756'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='afda1502'>
      <parameter type-id='0ed95ae3'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='412fdc77'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='80f4b756'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='c35f8e80'>
      <parameter type-id='8d3dab95'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='6bc57215'>
      <parameter type-id='8d3dab95'/>
      <parameter type-id='b96825af'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='e6736b5d'>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='147120ab'/>
      <parameter type-id='80f4b756'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='d9487405'>
      <parameter type-id='c4ca1fb2'/>
      <return type-id='1656bf2a'/>
    </function-type>
    <function-type size-in-bits='64' id='62815651'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='8f92235e'/>
      <return type-id='e222b2bb'/>
    </function-type>
    <function-type size-in-bits='64' id='403dbc71'>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='6019cf09'>
      <parameter type-id='0ed95ae3'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='4929febe'>
      <parameter type-id='eb2cf5e8'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='6611ff98'>
      <parameter type-id='eb2cf5e8'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='68b30b53'>
      <parameter type-id='3cb60c5f'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='c8ad4f2d'>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='147120ab'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='3c3d9115'>
      <parameter type-id='8ff4d077'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='dc133cf0'>
      <parameter type-id='4a6948ae'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='1d780ff9'>
      <parameter type-id='6fc76037'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='f2663690'>
      <parameter type-id='3cc447ba'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='f2fbfef7'>
      <parameter type-id='adaae753'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='3f7339e3'>
      <parameter type-id='14971bc1'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='9dbf80ee'>
      <parameter type-id='11a1058a'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='eae7abb7'>
      <parameter type-id='5dc7e3c3'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='04bb8cf9'>
      <parameter type-id='bfcf2533'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='1f8718e8'>
      <parameter type-id='3dcd1d3a'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='889ea3d2'>
      <parameter type-id='e5249a72'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='40c40373'>
      <parameter type-id='37eb1a57'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='14da7cd4'>
      <parameter type-id='39be6bc6'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='5772fcaf'>
      <parameter type-id='d8040927'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='733876bb'>
      <parameter type-id='2d7cdd43'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='f878611f'>
      <parameter type-id='e319c4b3'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='891e2e1d'>
      <parameter type-id='89b33d45'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='edd01b1b'>
      <parameter type-id='7ab665ed'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='d050ed6f'>
      <parameter type-id='c09d2d31'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='99078a76'>
      <parameter type-id='f5d1965c'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='4b37392e'>
      <parameter type-id='1bd9a3fc'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='fbbf5138'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='0377c929'/>
    </function-type>
    <function-type size-in-bits='64' id='b9d321dc'>
      <parameter type-id='c4ca1fb2'/>
      <parameter type-id='8f92235e'/>
      <return type-id='c96570ba'/>
    </function-type>
    <function-type size-in-bits='64' id='28c987d1'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='78c01427'/>
      <return type-id='c8ef92e6'/>
    </function-type>
    <function-type size-in-bits='64' id='866041a1'>
      <parameter type-id='87c8ddbe'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='f124d4c6'/>
    </function-type>
    <function-type size-in-bits='64' id='93bfdb33'>
      <parameter type-id='c4ca1fb2'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='a955f021'/>
    </function-type>
    <function-type size-in-bits='64' id='f9fdd19d'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='3c5892f4'/>
    </function-type>
    <function-type size-in-bits='64' id='47d55077'>
      <return type-id='d126fa38'/>
    </function-type>
    <function-type size-in-bits='64' id='fa6e43a0'>
      <parameter type-id='3c355673'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='cf27c201'/>
    </function-type>
    <function-type size-in-bits='64' id='ed4c8f8f'>
      <parameter type-id='0ed95ae3'/>
      <return type-id='a88d9aac'/>
    </function-type>
    <function-type size-in-bits='64' id='a8d5ac11'>
      <parameter type-id='c4ca1fb2'/>
      <return type-id='c5f88775'/>
    </function-type>
    <function-type size-in-bits='64' id='c6f3e970'>
      <parameter type-id='eb2cf5e8'/>
      <parameter type-id='14971bc1'/>
      <return type-id='427e3ec8'/>
    </function-type>
    <function-type size-in-bits='64' id='31d9e75a'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='9bec7dc7'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='add2654e'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='40441f7e'/>
      <parameter type-id='6e77fd7c'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='57afc93c'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='7ad59193'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='170f2f28'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='b96825af'/>
      <parameter type-id='941379d4'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='6f8eb40d'>
      <parameter type-id='87c8ddbe'/>
      <parameter type-id='0b73309b'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='6e1d585f'>
      <parameter type-id='476b23e2'/>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='147120ab'/>
      <parameter type-id='3858832d'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='355d9234'>
      <parameter type-id='d126fa38'/>
      <parameter type-id='80f4b756'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='e55f4261'>
      <parameter type-id='d126fa38'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='7433f80a'>
      <parameter type-id='d126fa38'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='d864003c'>
      <parameter type-id='d126fa38'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='8f92235e'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='5af83d61'>
      <parameter type-id='d126fa38'/>
      <parameter type-id='54e97e11'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='499e1144'>
      <parameter type-id='d126fa38'/>
      <parameter type-id='bfcf2533'/>
      <parameter type-id='3c5892f4'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='596878eb'>
      <parameter type-id='d126fa38'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='469d0ed7'>
      <parameter type-id='d126fa38'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='3dbbcc9b'>
      <parameter type-id='3e8e302b'/>
      <parameter type-id='ea54fd84'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='24033f0c'>
      <parameter type-id='3e8e302b'/>
      <parameter type-id='e9e64fe1'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='d22c1761'>
      <parameter type-id='3e8e302b'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='88fb2f84'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='1c445ae8'>
      <parameter type-id='3e8e302b'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='88fb2f84'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='f791f526'>
      <parameter type-id='e58b6a3e'/>
      <parameter type-id='1d241724'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='fedd5622'>
      <parameter type-id='e58b6a3e'/>
      <parameter type-id='b7a09ca6'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='12b30fe6'>
      <parameter type-id='e58b6a3e'/>
      <parameter type-id='9d862b16'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='0ea7eb72'>
      <parameter type-id='e58b6a3e'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='14325ca1'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='cc19dc63'>
      <parameter type-id='e58b6a3e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='68d7f9bf'>
      <parameter type-id='11dd0357'/>
      <parameter type-id='88fb2f84'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='d2894527'>
      <parameter type-id='11dd0357'/>
      <parameter type-id='9a929300'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='36896bdb'>
      <parameter type-id='11dd0357'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='e9e64fe1'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='b78cabb8'>
      <parameter type-id='cf27c201'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='b4c3613e'>
      <parameter type-id='cf27c201'/>
      <parameter type-id='13956559'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='c0290d4e'>
      <parameter type-id='cf27c201'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='4daa39e8'>
      <parameter type-id='cf27c201'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='d126fa38'/>
      <parameter type-id='ac0bd2fd'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='bc161a0c'>
      <parameter type-id='cf27c201'/>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='8ff4d077'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='3c1aea4c'>
      <parameter type-id='cf27c201'/>
      <parameter type-id='ac0bd2fd'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='dde2afae'>
      <parameter type-id='cf27c201'/>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='07959c2f'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='178526c8'>
      <parameter type-id='cf27c201'/>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='14971bc1'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='49a94365'>
      <parameter type-id='f5571376'/>
      <parameter type-id='e577687f'/>
      <parameter type-id='78c01427'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='31f4207c'>
      <parameter type-id='ac0bd2fd'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='d074f370'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='c733694b'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='75ea96b2'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='5725073f'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='d38ece77'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='c67cfd3a'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='dffb4b03'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='9ab032b0'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='33146d40'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='e9e64fe1'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='cd7595a5'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='1d241724'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='5ba9714e'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='9bd2c16b'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='ba522238'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='56d8e603'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='a9392d7f'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='ab943a8e'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='f46c076b'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='9c515010'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='4e5357c8'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='f3e7003b'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='f7b3c63a'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='f10b9b3f'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='8024a46a'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='c3ffae07'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='627e60ea'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='9d9ebfef'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='c647cb54'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='742679d7'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='83dd8d0f'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='35a953d8'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='fa5ae13a'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='3bdd38eb'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='40b63eb4'>
      <parameter type-id='ac0bd2fd'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='4cc9bfe5'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='ebf7069d'>
      <parameter type-id='a88d9aac'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='7035aa9f'>
      <parameter type-id='427e3ec8'/>
      <parameter type-id='ad9ce875'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='59284382'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='89b33d45'/>
    </function-type>
    <function-type size-in-bits='64' id='44c0d6d4'>
      <parameter type-id='93fe183d'/>
      <return type-id='7ab665ed'/>
    </function-type>
    <function-type size-in-bits='64' id='fa259059'>
      <parameter type-id='c4ca1fb2'/>
      <return type-id='7ab665ed'/>
    </function-type>
    <function-type size-in-bits='64' id='405d516c'>
      <parameter type-id='87c8ddbe'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='0f9c9d40'>
      <parameter type-id='0ed95ae3'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='2d8a1d78'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='d89b6c29'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='44779c1e'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='9c313c2d'/>
    </function-type>
    <function-type size-in-bits='64' id='27103d92'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='e577687f'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='f9ffca42'>
      <parameter type-id='93fe183d'/>
      <return type-id='9c313c2d'/>
    </function-type>
    <function-type size-in-bits='64' id='11d99e9c'>
      <parameter type-id='87c8ddbe'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='9c313c2d'/>
    </function-type>
    <function-type size-in-bits='64' id='f279b25e'>
      <parameter type-id='8d3dab95'/>
      <return type-id='9c313c2d'/>
    </function-type>
    <function-type size-in-bits='64' id='75419bec'>
      <parameter type-id='3cb60c5f'/>
      <return type-id='9c313c2d'/>
    </function-type>
    <function-type size-in-bits='64' id='56989f0a'>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='af162b13'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='7c9c2b96'>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='474110cf'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='dab61362'>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='9c313c2d'/>
    </function-type>
    <function-type size-in-bits='64' id='f6c3b550'>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='e577687f'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='bfd80c89'>
      <parameter type-id='3cb60c5f'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='c09a43d0'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='bb71a107'>
      <parameter type-id='c4ca1fb2'/>
      <return type-id='9c313c2d'/>
    </function-type>
    <function-type size-in-bits='64' id='b4cfb157'>
      <parameter type-id='e5249a72'/>
      <parameter type-id='9f7200cf'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='af24f6c6'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='afd35170'>
      <parameter type-id='0ed95ae3'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='d18a26f7'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='08a1a208'>
      <parameter type-id='93fe183d'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='6a57d853'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='3a1f1b6d'>
      <parameter type-id='c4ca1fb2'/>
      <parameter type-id='4f9e6091'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='a73a7c33'>
      <parameter type-id='476b23e2'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='a839e049'>
      <parameter type-id='d126fa38'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='e8605d58'>
      <parameter type-id='3e8e302b'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='1a6a4417'>
      <parameter type-id='e58b6a3e'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='125973fc'>
      <parameter type-id='11dd0357'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='3e7bfafe'>
      <parameter type-id='cf27c201'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='287c39ab'>
      <parameter type-id='f5571376'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='a06c440e'>
      <parameter type-id='ac0bd2fd'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='a5399b55'>
      <parameter type-id='a88d9aac'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
