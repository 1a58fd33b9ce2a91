<root BTCPP_format="4">
  <BehaviorTree ID="Greet">
    <Script code="out_msg := 'hello, ' .. name"/>
  </BehaviorTree>
  <BehaviorTree ID="Patrol">
    <Sequence>
      <Script code="done := 0"/>
      <Repeat num_cycles="{laps}">
        <Sequence>
          <Sleep msec="500"/>
          <Script code="done += 1; out_msg := 'lap ' .. done"/>
        </Sequence>
      </Repeat>
    </Sequence>
  </BehaviorTree>
</root>
