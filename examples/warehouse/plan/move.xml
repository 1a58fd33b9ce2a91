<!-- (move FROM TO). A drive that is blocked backs out to where it began. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Move">
    <Fallback>
      <Drive to="{arg1}" error_code="{error}"/>
      <ForceFailure _failureIf="error != Drive_BLOCKED">
        <AssertFact fact="(blocked {arg1})"/>
      </ForceFailure>
    </Fallback>
  </BehaviorTree>
</root>
