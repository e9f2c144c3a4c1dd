const own = execution.getVariable("sum"), { age } = staff;
for (let item of list) { total += item?.price ?? 0; }
execution.setVariable('note', `${own} / ${(x => x * 2)(age)}`); // done
