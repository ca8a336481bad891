sources += files(
  'cell.c', 'cgroup_name.c', 'datum.c', 'layout.c', 'listing.c', 'moment.c', 'profile_text.c',
  'sample_choice.c', 'trends.c', 'verdict.c')
