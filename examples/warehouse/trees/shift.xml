<root BTCPP_format="4" main_tree_to_execute="Shift">
  <!-- Fills order after order, until the e-stop is pressed or an order cannot be filled. -->
  <BehaviorTree ID="Shift">
    <Sequence>
      <EStop name="first e-stop message" message_timeout="10s"/>
      <ReactiveSequence>
        <SubTree ID="MayMove"/>
        <Sequence>
          <StowArm name="first stow" _onSuccess="arm_out := false"/>
          <KeepRunningUntilFailure>
            <Sequence>
              <NextOrder queue_size="100" message="{order}"/>
              <SubTree ID="FillOrder" order="{order}"/>
            </Sequence>
          </KeepRunningUntilFailure>
        </Sequence>
      </ReactiveSequence>
    </Sequence>
  </BehaviorTree>

  <!-- A low battery or a jam ends an attempt. The next one goes on at the same line of the order. -->
  <BehaviorTree ID="FillOrder">
    <Sequence>
      <Script code="lines := order.picks; picked := 0"/>
      <RetryUntilSuccessful num_attempts="3">
        <Sequence>
          <Fallback>
            <SubTree ID="IsCharged"/>
            <Sequence>
              <SubTree ID="Go" to="charger"/>
              <Charge/>
            </Sequence>
          </Fallback>
          <ReactiveSequence>
            <SubTree ID="IsCharged"/>
            <ForEach items="{lines}" item="{line}" index="{at}" resume="true">
              <!-- An attempt may end while the arm is stowed, with the item on board already. -->
              <Sequence _skipIf="at &lt; picked">
                <Script code="shelf := line.shelf; item := line.item"/>
                <SubTree ID="Go" to="{shelf}"/>
                <SubTree ID="Take" item="{item}" picked="{picked}"/>
              </Sequence>
            </ForEach>
          </ReactiveSequence>
        </Sequence>
      </RetryUntilSuccessful>
      <SubTree ID="Go" to="packing"/>
    </Sequence>
  </BehaviorTree>

  <!-- The arm is stowed however the pick ends, but never against the e-stop. -->
  <BehaviorTree ID="Take">
    <Finally timeout="10s" restart_on_resume="true">
      <Sequence>
        <Script code="@arm_out := true"/>
        <Timeout msec="20000">
          <Pick item="{item}" _onSuccess="picked += 1"/>
        </Timeout>
      </Sequence>
      <ReactiveSequence>
        <SubTree ID="MayMove"/>
        <StowArm name="stow" _onSuccess="@arm_out := false"/>
      </ReactiveSequence>
    </Finally>
  </BehaviorTree>

  <!-- After a halt the clean-up runs beside the rest of the tree, so driving waits for it. -->
  <BehaviorTree ID="Go">
    <Sequence>
      <Timeout msec="11000">
        <Inverter>
          <KeepRunningUntilFailure>
            <ScriptCondition name="arm is out" code="@arm_out"/>
          </KeepRunningUntilFailure>
        </Inverter>
      </Timeout>
      <Drive to="{to}"/>
    </Sequence>
  </BehaviorTree>

  <!-- A silent e-stop counts as pressed. -->
  <BehaviorTree ID="MayMove">
    <Sequence>
      <EStop data="{@pressed}" max_age="500" message_timeout="0"/>
      <ScriptCondition code="!@pressed"/>
    </Sequence>
  </BehaviorTree>

  <BehaviorTree ID="IsCharged">
    <Sequence>
      <Battery data="{@charge}" max_age="5000" message_timeout="0"/>
      <ScriptCondition code="@charge > 0.2"/>
    </Sequence>
  </BehaviorTree>
</root>
