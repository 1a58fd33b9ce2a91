<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <Sequence>
      <Grip object="wheel" holding="{held}"/>
      <ScriptCondition code="held == 'wheel'"/>
    </Sequence>
  </BehaviorTree>
</root>
