String text = execution.getVariable('sum') + "$n"
if (text == '') result.note = 1; else execution.variables.put("copy", text)
/* all */ list.each { it -> runtimeService.createMessageCorrelation("done").correlate() }
