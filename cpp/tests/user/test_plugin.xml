<root BTCPP_format="4" main_tree_to_execute="Main">
  <BehaviorTree ID="Main">
    <Sequence>
      <Script code="goal := Dock"/>
      <Twice><Script code="goal += 1"/></Twice>
      <Plan route="{route}"/>
      <Follow route="{route}" last="{last}"/>
      <ScriptCondition code="last == 7"/>
      <Inverter><Timeout msec="30"><Follow route="{route}" forever="true" last="{last}"/></Timeout></Inverter>
      <ScriptCondition code="last == -1"/>
    </Sequence>
  </BehaviorTree>
  <BehaviorTree ID="Throws">
    <Plan route="{route}"/>
  </BehaviorTree>
  <BehaviorTree ID="Lost">
    <Follow route="{route}"/>
  </BehaviorTree>
  <BehaviorTree ID="Counts">
    <Count/>
  </BehaviorTree>
</root>
